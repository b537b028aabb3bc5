import * as z from 'zod';
import { ecsEnded, STARTED_BY_PREFIX } from '../../connectors/ecs/event.js';
import { CONTAINER, CONTAINER_VARIABLES, type Launch, launchSchema } from '../../model/format/launch.js';
import type { JsonObject } from '../../model/json.js';
import { DAY, SECOND } from '../../model/time/time.js';
import { getLaunch, withInputRead } from '../../store/code-inputs.js';
import type { Table } from '../../store/table.js';
import { AwsError } from '../errors.js';
import { parseRequest } from '../request.js';
import type { TaskDefinitionSpec } from '../template/task-definitions.js';
import type { LaunchFolders, LaunchRecord } from './folders.js';
import { type Launches, LOCAL_LOG_GROUP } from './launches.js';
import { type Surroundings, workOnFargate } from './work.js';

/** The machine's quota. Past it tasks wait, as they do at Fargate's. */
const MOST_RUNNING = 64;

const overrideSchema = z.object({
  command: z.array(z.string()).optional(),
  environment: z.array(z.object({ name: z.string(), value: z.string() })),
});
const runSchema = z.object({
  clientToken: z.uuid(),
  taskDefinition: z.string(),
  overrides: z.object({ containerOverrides: z.tuple([overrideSchema]) }),
});

interface Parts extends Surroundings {
  cluster: string;
  definitions: TaskDefinitionSpec[];
  launches: Launches;
  folders: LaunchFolders;
}

/** ECS, for Relatch's own cluster. A task's id is its client token, and its state is its folder's. */
export class LocalEcs {
  /** ECS repeats a refusal for the same token. */
  readonly #refused = new Set<string>();

  constructor(private readonly parts: () => Parts) {}

  answer(action: string, input: JsonObject): object {
    const { launches, folders } = this.parts();
    const idIn = (arn: unknown) => String(arn).replace(/^.*\//, '');
    switch (action) {
      case 'DescribeTaskDefinition':
        return { taskDefinition: this.#describe(this.#definition(String(input.taskDefinition))) };
      case 'RunTask':
        return this.#run(parseRequest(runSchema, input));
      case 'DescribeTasks': {
        const record = folders.read(idIn(input.tasks));
        return record ? { tasks: [this.#onWire(record)] } : { failures: [{ reason: 'MISSING' }] };
      }
      case 'ListTasks': {
        const record = folders.read(String(input.startedBy).slice(STARTED_BY_PREFIX.length));
        const isListed = record && (input.desiredStatus === 'STOPPED') === (record.outcome !== undefined);
        return { taskArns: isListed ? [this.#taskArn(record.key)] : [] };
      }
      case 'StopTask':
        launches.stop(idIn(input.task));
        return {};
      default:
        throw new AwsError('UnknownOperationException', `The local engine has no ecs:${action}.`);
    }
  }

  #arn(path: string): string {
    const { region, account } = this.parts().context;
    return `arn:aws:ecs:${region}:${account}:${path}`;
  }

  #taskArn(key: string): string {
    return this.#arn(`task/${this.parts().cluster}/${key}`);
  }

  #definition(familyOrArn: string): TaskDefinitionSpec {
    const found = this.parts().definitions.find(({ family }) => family === familyOrArn.replace(/^.*\/|:\d+$/g, ''));
    if (found) return found;
    throw new AwsError('ClientException', 'Unable to describe task definition.');
  }

  #describe({ family }: TaskDefinitionSpec): object {
    const options = { 'awslogs-group': LOCAL_LOG_GROUP, 'awslogs-stream-prefix': 'relatch' };
    return {
      taskDefinitionArn: this.#arn(`task-definition/${family}:1`),
      containerDefinitions: [{ name: CONTAINER, essential: true, logConfiguration: { logDriver: 'awslogs', options } }],
    };
  }

  #run({ clientToken: key, taskDefinition, overrides }: z.output<typeof runSchema>): object {
    const parts = this.parts();
    const started = { tasks: [{ taskArn: this.#taskArn(key) }] };
    if (parts.folders.find(key)) return started;
    if (parts.launches.count >= MOST_RUNNING) this.#refused.add(key);
    if (this.#refused.has(key)) {
      return { failures: [{ reason: `The local engine has reached the limit of ${MOST_RUNNING} tasks at once` }] };
    }

    const definition = this.#definition(taskDefinition);
    const [{ command = [], environment }] = overrides.containerOverrides;
    const { [CONTAINER_VARIABLES.task]: whose = '', ...variables } = Object.fromEntries(
      environment.map(({ name, value }) => [name, value]),
    );
    const [dag = '', runId, task = ''] = whose.split(' ');
    const detail = { taskArn: this.#taskArn(key), lastStatus: 'STOPPED', startedBy: STARTED_BY_PREFIX + key };
    const endEvent = { source: ecsEnded.source, detailType: ecsEnded.detailType, detail };
    const container: Launch = {
      kind: 'container',
      key,
      for: { dag, task, logicalDate: '', attempt: 0 },
      // As on Fargate, nothing but Relatch stops it.
      timeoutSeconds: (366 * DAY) / SECOND,
      projectName: 'project',
      image: definition.image,
      secrets: definition.secrets,
      environment: variables,
      command,
    };
    const stored = async (table: Table) => withInputRead(table, launchSchema.parse(await getLaunch(table, key)));
    parts.launches.start(
      { key, dag, runId, task, hasClaim: definition.hasLauncher, isOnLambda: false, endEvent },
      async (table) => workOnFargate(parts, definition, definition.hasLauncher ? await stored(table) : container),
    );
    return started;
  }

  #onWire({ key, outcome }: LaunchRecord): object {
    const task = { taskArn: this.#taskArn(key), startedBy: STARTED_BY_PREFIX + key, lastStatus: 'RUNNING' };
    if (!outcome) return task;
    const { at, state, exitCode, reason } = outcome;
    const ended = exitCode === undefined ? 'TaskFailedToStart' : 'EssentialContainerExited';
    return {
      ...task,
      lastStatus: 'STOPPED',
      stoppedAt: at / SECOND,
      stopCode: state === 'cancelled' ? 'UserInitiated' : ended,
      // ECS begins a reason like this when it had no room, and the task may be started again.
      stoppedReason: state === 'never_began' ? `RESOURCE: ${reason}` : reason,
      containers: [{ name: CONTAINER, exitCode }],
    };
  }
}
