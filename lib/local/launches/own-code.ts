import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import * as z from 'zod';
import { runnerEnded } from '../../connectors/code/event.js';
import { functionName } from '../../model/format/api.js';
import { entryRunSchema, homeName, launchSchema } from '../../model/format/launch.js';
import type { Json, JsonObject } from '../../model/json.js';
import { Table } from '../../store/table.js';
import type { AccountRequest } from '../account-types.js';
import { realClock } from '../clock.js';
import type { Play } from '../engine-types.js';
import type { BusEvent } from '../events/pattern.js';
import { parseRequest } from '../request.js';
import type { Deployment } from '../template/deployment.js';
import type { FunctionSpec } from '../template/specs.js';
import { LocalEcs } from './ecs.js';
import { fileIn, LaunchFolders } from './folders.js';
import { Launches, LOCAL_LOG_GROUP } from './launches.js';
import { readFilePage } from './log-file.js';
import { type Surroundings, workOnLambda } from './work.js';

const logEventsSchema = z.object({
  logStreamName: z.string(),
  nextToken: z
    .string()
    .regex(/^[fb]\/\d+$/)
    .optional(),
  startFromHead: z.boolean().optional(),
  limit: z.number().optional(),
});

interface Wiring extends Omit<Surroundings, 'endpoint'> {
  stateDir: string | undefined;
  play: Play | undefined;
  endpoint(): string;
  deployment(): Deployment;
  dynamo(action: string, input: JsonObject): Promise<unknown>;
  putEvent(event: BusEvent): void;
}

/** The parts of Lambda, ECS and CloudWatch Logs that run the user's own code and keep its lines. */
export class OwnCode {
  readonly launches: Launches;
  readonly #folders: LaunchFolders;
  readonly #ecs: LocalEcs;

  constructor(private readonly wiring: Wiring) {
    const { context, stateDir, putEvent, play, deployment, dynamo } = wiring;
    // Of the SDK's client, a table needs only `send`.
    const send = (command: { input: JsonObject }) =>
      dynamo(command.constructor.name.replace(/Command\d*$/, ''), JSON.parse(JSON.stringify(command.input)));
    const table = () => new Table({ send } as unknown as DynamoDBClient, deployment().tables[0]?.TableName ?? '');
    const folders = new LaunchFolders(stateDir);
    const launches = new Launches({ context, folders, table, putEvent, play });
    this.#ecs = new LocalEcs(() => ({
      ...this.#surroundings(),
      launches,
      folders,
      cluster: this.#cluster(),
      definitions: deployment().taskDefinitions,
    }));
    [this.launches, this.#folders] = [launches, folders];
  }

  /** Code goes on if there is a state folder, in which the next engine finds it. Otherwise it is stopped. */
  close(): void {
    this.#folders.removeIfTemporary();
  }

  /** Takes an asynchronous invocation that is an attempt for a launcher. On a virtual clock, `runCode` is not. */
  takeInvocation(spec: FunctionSpec, payload: Json): boolean {
    const isRealTime = this.wiring.context.scope.clock === realClock;
    const given = spec.isPython
      ? launchSchema.parse(payload)
      : spec.isRunner && isRealTime && entryRunSchema.safeParse(payload).data;
    if (!given) return false;
    const { source, detailType } = runnerEnded;
    const { key, for: attempt } = given;
    const endEvent = { bus: spec.successBus, source, detailType, detail: { requestPayload: { key } } };
    const record = { key, ...attempt, hasClaim: true, isOnLambda: true, endEvent };
    this.launches.start(record, (table) => workOnLambda(this.#surroundings(), spec, given, table));
    return true;
  }

  /** Whether a function's request is about Relatch's own cluster or its logs, and not for the user's account. */
  serves({ service, body }: AccountRequest): boolean {
    if (service !== 'ecs' && service !== 'logs') return false;
    const { cluster, taskDefinition, logGroupName } = JSON.parse(body);
    if (service === 'logs') return logGroupName === LOCAL_LOG_GROUP;
    const ofHome = new RegExp(`^${homeName(this.#cluster(), '[0-9a-f]{16}')}$`);
    return cluster === undefined ? ofHome.test(taskDefinition) : cluster === this.#cluster();
  }

  answer({ service, action, body }: AccountRequest): object {
    const input: JsonObject = JSON.parse(body);
    return service === 'ecs' ? this.#ecs.answer(action, input) : this.#logEvents(input);
  }

  /** GetLogEvents. A token is a direction and an offset in the file. */
  #logEvents(input: JsonObject): object {
    const { logStreamName, nextToken, startFromHead, limit } = parseRequest(logEventsSchema, input);
    const [direction, offset] = (nextToken ?? (startFromHead ? 'f/0' : `b/${Number.MAX_SAFE_INTEGER}`)).split('/');
    const folder = this.#folders.find(logStreamName.replace(/^.*\//, ''));
    const { lines, start, end } = readFilePage(
      folder ? fileIn(folder, 'log') : '',
      Number(offset),
      limit,
      direction === 'b',
    );
    return { events: lines, nextBackwardToken: `b/${start}`, nextForwardToken: `f/${end}` };
  }

  #cluster(): string {
    return functionName(this.wiring.deployment().name, 'code');
  }

  #surroundings(): Surroundings {
    return { ...this.wiring, endpoint: this.wiring.endpoint() };
  }
}
