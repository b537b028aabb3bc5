import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import {
  DescribeExecutionCommand,
  RedriveExecutionCommand,
  SFNClient,
  StartExecutionCommand,
  StopExecutionCommand,
} from '@aws-sdk/client-sfn';
import { afterAll, expect, onTestFinished } from 'vitest';
import { VirtualClock } from '../../lib/local/clock.js';
import { startEngine } from '../../lib/local/engine.js';
import { isOver } from '../../lib/model/run/states.js';
import { AirbyteStandIn } from '../../lib/testing/airbyte/stand-in.js';
import { DatabricksStandIn } from '../../lib/testing/databricks/stand-in.js';
import { SnowflakeStandIn } from '../../lib/testing/snowflake/stand-in.js';
import { secretsFrom, synthesize } from '../../lib/testing/stack.js';
import { TestClient } from './client.js';
import { watchIam } from './iam.js';

export const CONNECTION = '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10';
export const NOW = '2026-06-15T12:00:00Z';

/** Synthesizes once for a test file. Call it at the top level. */
export function assembly(props, more?) {
  const folder = synthesize(props, more);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A deployed stack on the embedded engine with all three vendors, on a virtual clock. The caller closes it. */
export async function openWorld(
  assemblyDir,
  { now: start = NOW, schedules, airbyte, snowflake, databricks, ...more } = {},
) {
  const clock = new VirtualClock(Date.parse(start));
  const now = () => clock.now();
  const vendors = {
    airbyte: await AirbyteStandIn.start({ now, ...airbyte }),
    snowflake: await SnowflakeStandIn.start({ now, auth: 'token', ...snowflake }),
    databricks: await DatabricksStandIn.start({ now, ...databricks }),
  };
  const credentials = Object.fromEntries(Object.entries(vendors).map(([name, vendor]) => [name, vendor.credentials]));
  const fires = { all: () => true, sweep: ({ name }) => name.endsWith('-sweep') }[schedules];
  const engine = await startEngine({
    assemblyDir,
    clock,
    secrets: secretsFrom(credentials),
    schedules: fires,
    ...more,
  });
  const iam = watchIam(engine);
  const client = new TestClient(engine.name, engine.clientConfig);
  const sfn = new SFNClient(engine.clientConfig);
  const machineArn = (name) => `arn:aws:states:${engine.region}:${engine.account}:stateMachine:${engine.name}-${name}`;

  const world = {
    ...vendors,
    clock,
    engine,
    client,
    sfn,
    /** Closing fails the test if the template's roles would not allow a call that was made. */
    iam,
    /** The secrets, which a test may change. */
    credentials,

    /** Starts `dag-<id>` or `backfill` as the console does, and lets everything happen that takes no time. */
    async startMachine(machine, input = {}) {
      const command = { stateMachineArn: machineArn(machine), name: randomUUID(), input: JSON.stringify(input) };
      const { executionArn } = await sfn.send(new StartExecutionCommand(command));
      await clock.advance(0);
      return executionArn;
    },
    start: (dag, input) => world.startMachine(`dag-${dag}`, input),

    /** `result` is the output, or the message of the error that failed the execution, parsed if it is JSON. */
    async describe(executionArn) {
      const { status, output, error, cause } = await sfn.send(new DescribeExecutionCommand({ executionArn }));
      const text = output ?? (cause?.startsWith('{') ? JSON.parse(cause).errorMessage : cause);
      return { status, error, result: text?.startsWith('{') ? JSON.parse(text) : text };
    },
    async ended(executionArn) {
      const isIt = (each) => each.executionArn === executionArn;
      await clock.runUntil(() => engine.executions().find(isIt).status !== 'RUNNING');
      return world.describe(executionArn);
    },
    async stop(executionArn) {
      await sfn.send(new StopExecutionCommand({ executionArn }));
      await clock.advance(0);
    },
    /** Fails a dag's execution together with those of its run's tasks, as when a local engine is killed. */
    crash(executionArn) {
      const running = engine.executions().filter(({ status }) => status === 'RUNNING');
      const { date, run = date ?? '' } = JSON.parse(running.find((each) => each.executionArn === executionArn).input);
      const isOfRun = ({ dag, runId }) => executionArn.includes(`-dag-${dag}:`) && runId?.startsWith(run);
      engine.failExecution(executionArn);
      for (const each of running) if (isOfRun(JSON.parse(each.input))) engine.failExecution(each.executionArn);
    },
    async redrive(executionArn) {
      await sfn.send(new RedriveExecutionCommand({ executionArn }));
      await clock.advance(0);
    },

    /** Waits until the run is over, and gives its document. */
    async over(dag, date) {
      let writesRead: number | undefined;
      // This is asked at every timer, and most of those are polls that write nothing.
      await clock.runUntil(async () => {
        if (writesRead === engine.counters.writeUnits) return false;
        writesRead = engine.counters.writeUnits;
        return isOver((await client.run(dag, date)).state);
      });
      return client.run(dag, date);
    },
    /** Starts a run from the console and follows it to its end. */
    async run(dag, input) {
      await world.ended(await world.start(dag, input));
      return world.over(dag, input.date);
    },
    seconds: (count) => clock.advance(count * 1000),
    alerts: () => engine.messages.map(({ message }) => JSON.parse(message)),

    async close() {
      client.close();
      sfn.destroy();
      await engine.close();
      await Promise.all(Object.values(vendors).map((vendor) => vendor.close()));
      expect(engine.errors).toEqual([]);
      expect(await iam.takeDenials(), 'calls that IAM would deny').toEqual([]);
    },
  };
  return world;
}

/** `openWorld` for the length of one test. */
export async function startWorld(assemblyDir, options?) {
  const world = await openWorld(assemblyDir, options);
  onTestFinished(() => world.close());
  return world;
}

/** Each task's value for one field, such as its state. */
export function each(run, field) {
  return Object.fromEntries(Object.entries(run.tasks).map(([id, task]) => [id, task[field]]));
}
