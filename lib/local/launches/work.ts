import { join } from 'node:path';
import { pickSecret, readSecrets, secretName } from '../../connectors/code/secrets.js';
import { Refusal } from '../../model/errors.js';
import { LAMBDA_TIMEOUT, LAUNCHER_FILE } from '../../model/format/code.js';
import type { EntryRun, Launch } from '../../model/format/launch.js';
import { SECOND } from '../../model/time/time.js';
import { withInputRead } from '../../store/code-inputs.js';
import { joinSecrets } from '../../store/code-secrets.js';
import type { Table } from '../../store/table.js';
import type { Context } from '../context.js';
import { codeEnvironment, environmentOf } from '../lambda/environment.js';
import type { FunctionSpec } from '../template/specs.js';
import type { TaskDefinitionSpec } from '../template/task-definitions.js';
import { pythonLauncher } from './launcher-process.js';
import type { LocalWork } from './launches.js';

// What each kind of attempt is given on the user's machine, in place of what AWS would give it.

export interface Surroundings {
  context: Context;
  endpoint: string;
  /** A secret's text, by its name in the dags. */
  secret(name: string): string | undefined;
}

/** The launcher gives the code a minute more than its timeout, and on Lambda keeps 20 seconds for itself. */
const LONGEST_ON_LAMBDA = LAMBDA_TIMEOUT / SECOND - 80;

export async function workOnLambda(
  { context, endpoint }: Surroundings,
  spec: FunctionSpec,
  given: EntryRun | Launch,
  table: Table,
): Promise<LocalWork> {
  const secrets = await joinSecrets(table, given);
  const launch = { ...(await withInputRead(table, given)), share: undefined };
  if ('kind' in launch) {
    const timeoutSeconds = Math.min(launch.timeoutSeconds, LONGEST_ON_LAMBDA);
    return {
      launch: { ...launch, timeoutSeconds, projectFolder: join(spec.codeDir, 'project') },
      command: () => pythonLauncher({ ...codeEnvironment(context, endpoint), ...secrets }),
    };
  }
  const words = [process.execPath, join(spec.codeDir, LAUNCHER_FILE), 'in'];
  return { launch, command: () => ({ words, environment: { ...environmentOf(spec, context, endpoint), ...secrets } }) };
}

export async function workOnFargate(
  surroundings: Surroundings,
  definition: TaskDefinitionSpec,
  launch: Launch,
): Promise<LocalWork> {
  const { context, endpoint, secret } = surroundings;
  const read = async (reference: string) => pickSecret(reference, secret(secretName(reference)) ?? '');
  const secrets = await readSecrets(definition.secrets, context.standIns ? undefined : read);
  return {
    launch: { ...launch, projectFolder: definition.projectDir },
    command() {
      if (launch.kind === 'container' && !launch.image) {
        throw new Refusal(
          'InvalidDag',
          "Only a deployment knows this task's image, so it cannot run locally. Use --stand-ins.",
        );
      }
      return pythonLauncher({ ...codeEnvironment(context, endpoint), ...secrets });
    },
  };
}
