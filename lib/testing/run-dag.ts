import { rmSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import type { RelatchProps } from '../constructs/props.js';
import { realClock, type VirtualClock } from '../local/clock.js';
import type { Engine } from '../local/engine.js';
import type { LogEntry } from '../local/records.js';
import type { Dag } from '../model/dag/manifest.js';
import { Refusal } from '../model/errors.js';
import { type Alert, alertSchema } from '../model/format/alerts.js';
import type { JsonObject } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import type { RunDocument } from '../model/run/documents.js';
import { formatInstant } from '../model/time/time.js';
import { type CannedResults, playing } from './canned-results.js';
import type { AwsStandIn } from './kit/aws.js';
import type { OtherRun, RunChoice } from './runs.js';
import { apartFromItsApp, openStack, readRun, secretsFrom, synthesize, type TestStack } from './stack.js';
import type { StepFunctionsStandIn } from './step-functions/stand-in.js';
import { runsAtRest, startTogether } from './together.js';
import { vendorCalls } from './vendor-calls.js';

export interface RunDagOptions extends RunChoice, Pick<RelatchProps, 'vars' | 'connectors' | 'code' | 'notify'> {
  /**
   * Starts the run by this event, as EventBridge delivers it. For an upload, `{ bucket, key }` is enough.
   * @default it is started by hand
   */
  event?: JsonObject;
  /**
   * The other dags that it waits for or triggers, directly or not. Each that is waited for with no `date` is started for
   * the date that is waited for. `{ dag, date }` starts one for that date.
   * @default none
   */
  with?: readonly (Dag | OtherRun)[];
  /**
   * The size of each pool.
   * @default the pools that the tasks name, with room for all
   */
  pools?: RelatchProps['pools'];
  /**
   * Each secret by its name, such as `{ airbyte: standIn.credentials }`.
   * @default none
   */
  credentials?: Record<string, object | string>;
  /**
   * By task: what a `runPython`, `runShell`, `dbtCore` or `runContainer` task gives, in place of running. An `Error` fails it.
   * `load[3]` names one item of a mapped task.
   * @default they really run
   */
  results?: CannedResults;
  /**
   * Runs the executions of `stepFunction` tasks.
   * @default such a task fails as `UnknownStateMachine`
   */
  stepFunctions?: StepFunctionsStandIn;
  /**
   * Stand-ins for the AWS services that tasks call, such as `[ecs, glue]`.
   * @default such a task fails as `NoAwsAccount`
   */
  aws?: readonly AwsStandIn[];
  /**
   * With a virtual clock, waits take no time. Give the stand-ins the same one: `now: () => clock.now()`.
   * @default real time
   */
  clock?: VirtualClock;
}

export interface RunDagResult extends RunDocument {
  /** The runs of the other dags, and the dag's own runs for other dates. */
  otherRuns: RunDocument[];
  /** What the topic got from all of these runs, oldest first. */
  alerts: Alert[];
}

function onLog({ ofTask, line }: LogEntry): void {
  if (ofTask) console.log(`[${ofTask}] ${line}`);
}

/**
 * Runs a dag to its end on the embedded engine, with the real state machines and handlers, and gives its document.
 * A run that `dependsOnPast` holds behind a failed one is given as it stands: `pending`, with `waiting`.
 */
export async function runDag(dag: Dag, options: RunDagOptions = {}): Promise<RunDagResult> {
  const { params, vars, connectors, code, credentials = {}, stepFunctions, aws, clock } = options;
  if (options.event && (options.date ?? params) !== undefined) {
    throw new Refusal(
      'InvalidInput',
      "runDag: a run that an event starts has the event's time and the dag's params, so give no date or params.",
    );
  }
  const time = clock ?? realClock;
  const others = (options.with ?? []).map((other) => ('tasks' in other ? { dag: other } : other));
  const dags = [...new Set([dag, ...others.map((other) => other.dag)])];
  const play = playing(dag, options.results ?? {});
  const assemblyDir = synthesize({
    dags: dags.map(apartFromItsApp),
    vars,
    connectors,
    code,
    notify: options.notify,
    pools: options.pools ?? roomyPools(dags),
  });
  let stack: TestStack | undefined;
  try {
    stack = await openStack({ assemblyDir, clock, secrets: secretsFrom(credentials), onLog, play });
    stack.engine.intercept = vendorCalls(stack.engine, { clock: time, stepFunctions, aws });
    const date = options.date ?? formatInstant(time.now());
    const start = await startTogether(stack, { dag, date, params, event: options.event }, others, clock);
    const runs = await runsAtRest(stack, dags, clock);
    const run = await readRun(stack, dag.id, start.runId);
    const otherRuns = runs.filter((other) => other.dag !== run.dag || other.runId !== run.runId);
    await postsDone(stack.engine, clock);
    const alerts = stack.engine.messages.map(({ message }) => alertSchema.parse(JSON.parse(message)));
    return { ...run, otherRuns, alerts };
  } finally {
    await stack?.close();
    rmSync(assemblyDir, { recursive: true, force: true });
  }
}

async function postsDone(engine: Engine, clock: VirtualClock | undefined): Promise<void> {
  await clock?.runUntil(() => !engine.isPosting());
  while (engine.isPosting()) await pause(50);
}

function roomyPools(dags: readonly Dag[]): Record<string, number> {
  const names = dags.flatMap(({ tasks }) => tasks.flatMap(({ settings }) => settings.pool ?? []));
  return Object.fromEntries(names.map((name) => [name, LIMITS.poolSize]));
}
