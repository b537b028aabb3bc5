import { rmSync } from 'node:fs';
import type { RunRequest } from '../client/client.js';
import type { RelatchProps } from '../constructs/props.js';
import { realClock, type VirtualClock } from '../local/clock.js';
import type { LogEntry } from '../local/records.js';
import type { Dag } from '../model/dag/manifest.js';
import type { RunDocument } from '../model/run/documents.js';
import { DAY, formatInstant } from '../model/time/time.js';
import type { AwsStandIn } from './kit/aws.js';
import { apartFromItsApp, openStack, secretsFrom, synthesize, type TestStack } from './stack.js';
import type { StepFunctionsStandIn } from './step-functions/stand-in.js';
import { vendorCalls } from './vendor-calls.js';

export interface RunDagOptions
  extends Pick<RunRequest, 'date' | 'params'>,
    Pick<RelatchProps, 'vars' | 'connectors' | 'code'> {
  /**
   * Each secret by its name, such as `{ airbyte: standIn.credentials }`.
   * @default none
   */
  credentials?: Record<string, object>;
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

/** As long as Step Functions lets an execution run. */
const LONGEST_RUN = 366 * DAY;

function onLog({ ofTask, line }: LogEntry): void {
  if (ofTask) console.log(`[${ofTask}] ${line}`);
}

/** Runs a dag to its end on the embedded engine, with the real state machines and handlers, and gives its document. */
export async function runDag(dag: Dag, options: RunDagOptions = {}): Promise<RunDocument> {
  const { params, vars, connectors, code, credentials = {}, stepFunctions, aws, clock } = options;
  const time = clock ?? realClock;
  const assemblyDir = synthesize({ dags: [apartFromItsApp(dag)], vars, connectors, code });
  let stack: TestStack | undefined;
  try {
    stack = await openStack({ assemblyDir, clock, secrets: secretsFrom(credentials), onLog });
    stack.engine.intercept = vendorCalls(stack.engine, { clock: time, stepFunctions, aws });
    const start = await stack.start(dag.id, { date: options.date ?? formatInstant(time.now()), params });
    await clock?.runUntil(stack.isIdle, { limitMs: LONGEST_RUN });
    // A repeat starts nothing. It throws if the execution refused the run.
    await stack.client.startRun(start);
    return await stack.client.followRun(start);
  } finally {
    await stack?.close();
    rmSync(assemblyDir, { recursive: true, force: true });
  }
}
