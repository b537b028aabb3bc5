import { dirname, isAbsolute, relative } from 'node:path';
import { Stack, Token } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import type { Home } from '../../model/dag/grants.js';
import type { Task } from '../../model/dag/task.js';
import { digestOf } from '../../model/digest.js';
import { pathOf, withCodeDefaults } from '../code/factory.js';
import { CODE_POOL } from '../code/options.js';
import type { TaskDescription, TaskFactory } from '../connector.js';
import { awsTask } from '../kit/aws-task.js';
import {
  dbtCoreConnector,
  runContainerConnector,
  runPythonConnector,
  runPythonOnLambdaConnector,
  runShellConnector,
} from './connectors.js';
import type { ContainerOptions, DbtOptions, ProgramOptions, PythonOptions, ShellOptions } from './options.js';

/** Options as a dag gives them. */
type Given<Options> = Omit<Options, 'home' | 'entry' | 'project'> & {
  /**
   * The role under which the program runs.
   * @default the one that the construct's `code` grants to
   */
  role?: IRole;
};

export interface RunPythonOptions extends Given<PythonOptions> {
  /** The Python file, as a URL or as a path from the app's working directory. */
  entry: string | URL;
  /**
   * The folder that is shipped and worked in.
   * @default the entry's folder
   */
  project?: string | URL;
}

export interface RunShellOptions extends Given<ShellOptions> {
  /**
   * The folder that is shipped and worked in.
   * @default an empty one
   */
  project?: string | URL;
}

export interface DbtCoreOptions extends Given<DbtOptions> {
  /** The folder that has `dbt_project.yml` and `profiles.yml`. */
  project: string | URL;
}

export type RunContainerOptions = Given<ContainerOptions>;

declare module '../../model/dag/defaults.js' {
  interface VendorOptions {
    code: Given<ProgramOptions> & Pick<RunPythonOptions, 'project' | 'runOn'> & Pick<DbtOptions, 'target' | 'vars'>;
  }
}

type Options = Record<string, unknown>;

const OF_ALL = ['environment', 'secrets', 'memoryGb', 'role'];
const ON_FARGATE = [...OF_ALL, 'cpu', 'image'];
/** Stands in the options for an image that is named with CDK tokens. Only its task definition needs the name. */
const DEPLOYED_IMAGE = 'known-at-deployment';

/** Calls a Python function, on Fargate or on Lambda. It begins at most once for each attempt. */
export const runPython: TaskFactory<RunPythonOptions> = withCodeDefaults(pythonTask, ({ runOn }) => [
  ...(runOn === 'lambda' ? OF_ALL : ON_FARGATE),
  'project',
  'runOn',
]);

/** Runs a bash script on Fargate. It begins at most once for each attempt. */
export const runShell: TaskFactory<RunShellOptions> = withCodeDefaults(
  (options) => programTask(runShellConnector, options, { kind: 'fargate' }),
  () => [...ON_FARGATE, 'project'],
);

/** Runs dbt Core on Fargate. It begins at most once for each attempt. */
export const dbtCore: TaskFactory<DbtCoreOptions> = withCodeDefaults(
  (options) => programTask(dbtCoreConnector, options, { kind: 'fargate', needs: 'dbt_project.yml' }),
  () => [...ON_FARGATE, 'project', 'target', 'vars'],
);

/** Runs an image on Fargate, on a cluster that Relatch makes. */
export const runContainer: TaskFactory<RunContainerOptions> = withCodeDefaults(
  (options) => programTask(runContainerConnector, options, { kind: 'container' }),
  () => ON_FARGATE,
);

function pythonTask(options: Options): Task {
  const file = pathOf(options.entry);
  const project = pathOf(options.project) ?? (typeof file === 'string' ? dirname(file) : '.');
  const arePaths = typeof file === 'string' && typeof project === 'string';
  const entry = arePaths ? relative(project, file).replaceAll('\\', '/') : undefined;
  const placed = { ...options, project, entry: entry ?? file };
  const task =
    options.runOn === 'lambda'
      ? {
          ...programTask(runPythonOnLambdaConnector, placed, { kind: 'lambda', entry }),
          fallbacks: { pool: CODE_POOL.name },
        }
      : programTask(runPythonConnector, placed, { kind: 'fargate', needs: entry });
  const isOutside = entry !== undefined && (entry.startsWith('../') || isAbsolute(entry));
  return isOutside
    ? { ...task, problem: `entry: ${file} is not in the project ${project}, so it would not be shipped` }
    : task;
}

/** Checks the options, and works out what must be deployed for them. */
function programTask<Checked extends ProgramOptions>(
  connector: TaskDescription<Checked>,
  { role, ...given }: Options,
  kind: Pick<Home, 'kind' | 'entry' | 'needs'>,
): Task {
  const deployedImage = typeof given.image === 'string' && Token.isUnresolved(given.image) ? given.image : undefined;
  const texts = { ...given, project: pathOf(given.project), ...(deployedImage && { image: DEPLOYED_IMAGE }) };
  const task = awsTask<Options, Checked>({ ...connector, grants: undefined })(texts);
  if (task.problem || task.limitPassed) return task;
  if (role !== undefined && !(Construct.isConstruct(role) && 'roleArn' in role)) {
    return { ...task, problem: 'role: give an IAM role construct. For one that exists, use Role.fromRoleArn' };
  }

  const { project, image, secrets = {}, memoryGb } = connector.options.parse(task.options);
  // A token's text differs from one synthesis to the next, but what it resolves to does not.
  const imageId: unknown = deployedImage ? new Stack().resolve(deployedImage) : image;
  const distinct = kind.kind === 'lambda' ? [kind.entry, memoryGb] : [imageId, Object.entries(secrets).sort()];
  const id = digestOf(kind.kind, project, role?.node.path, distinct);
  const home: Home = { ...kind, id, project, image: deployedImage ?? image, role, secrets, memoryGb };
  return { ...task, options: { ...task.options, home: id }, home: () => home };
}
