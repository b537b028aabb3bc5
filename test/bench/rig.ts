import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { realClock, VirtualClock } from '../../lib/local/clock.js';
import { startEngine } from '../../lib/local/engine.js';
import { isItem, nodeIdOf } from '../../lib/model/dag/ids.js';
import { isOver } from '../../lib/model/run/states.js';
import { AirbyteStandIn } from '../../lib/testing/airbyte/stand-in.js';
import { DatabricksStandIn } from '../../lib/testing/databricks/stand-in.js';
import { SnowflakeStandIn, type SnowflakeStandInOptions } from '../../lib/testing/snowflake/stand-in.js';
import { secretsFrom, synthesize } from '../../lib/testing/stack.js';
import { withLightBundles } from '../faults/light-bundles.js';
import { TestClient } from '../support/client.js';
import { seededRandom } from '../support/random.js';
import { announceEnds } from '../support/webhooks.js';
import { sum } from './figure.js';
import type { Provisions, Usage } from './prices.js';
import { vendorOf, type Workload } from './workload.js';

/** Half a minute before a day begins, so that whole days hold whole numbers of ticks and of runs. */
const START = Date.parse('2026-05-31T23:59:30Z');
/** What DynamoDB adds to each item when it bills storage. */
const ITEM_OVERHEAD_BYTES = 100;

export interface Setup {
  dags: object[];
  workload: Workload;
  seed: number;
  /** Which schedules fire. Default: none. */
  schedules?: (schedule: { name: string; target: string }) => boolean;
  /** The real clock and state on disk, as `relatch --local` has. Default: a virtual clock and state in memory. */
  real?: boolean;
  /** Bundles the handlers with a thin client in the AWS SDK's place, which makes the same calls. Default: false. */
  light?: boolean;
  /** Has Airbyte and Databricks send webhooks, of which this share is lost. Default: the stack has none. */
  lostWebhooks?: number;
  /** Gives every invocation a container at once, as Lambda does, so that they race. Default: they take turns. */
  concurrent?: boolean;
  /** Where the virtual clock starts. Default: just before June 2026. */
  now?: number;
  /** How Snowflake is signed in to. A key pair changes no count, only the processor time. Default: a token. */
  auth?: SnowflakeStandInOptions['auth'];
}

export type Rig = Awaited<ReturnType<typeof openRig>>;

/** Deploys the dags on the embedded engine with the three stand-ins, for as long as `measure` takes. */
export async function withRig<T>(setup: Setup, measure: (rig: Rig) => Promise<T>): Promise<T> {
  const assemblyDir = synthesize({ dags: setup.dags, webhooks: setup.lostWebhooks !== undefined });
  let rig: Rig | undefined;
  try {
    if (setup.light) await withLightBundles(assemblyDir);
    rig = await openRig(assemblyDir, setup);
    const result = await measure(rig);
    assert.deepEqual([...rig.engine.errors, ...rig.engine.deadLetters], []);
    return result;
  } finally {
    await rig?.close();
    rmSync(assemblyDir, { recursive: true, force: true });
  }
}

async function openRig(
  assemblyDir: string,
  { workload, seed, schedules, real, concurrent, lostWebhooks, auth = 'token', now: start = START }: Setup,
) {
  // On a busy machine a slow reply must not be taken for a stalled vendor.
  const clock = real ? realClock : new VirtualClock(start, { stallMs: 30_000, ignoresRealTime: concurrent });
  const now = () => clock.now();
  const vendors = {
    airbyte: await AirbyteStandIn.start({ now, plan: workload.plans.airbyte }),
    snowflake: await SnowflakeStandIn.start({ now, auth, plan: workload.plans.snowflake }),
    databricks: await DatabricksStandIn.start({ now, plan: workload.plans.databricks }),
  };
  const standIns = Object.values(vendors);
  const secrets = secretsFrom(Object.fromEntries(Object.entries(vendors).map(([id, each]) => [id, each.credentials])));
  const tuning = real ? { stateDir: join(assemblyDir, 'state') } : { eagerContainers: concurrent ? Infinity : 1 };
  const engine = await startEngine({ assemblyDir, clock, secrets, schedules, random: seededRandom(seed), ...tuning });
  const client = new TestClient(engine.name, engine.clientConfig);
  const dynamo = new DynamoDBClient(engine.clientConfig);
  const resources = (type: string) => engine.resources.filter((resource) => resource.type === type);
  const table = resources('AWS::DynamoDB::Table')[0].name;

  const losses = seededRandom(seed + 1);
  for (const address of lostWebhooks === undefined ? [] : await client.webhooks()) {
    const standIn = vendors[address.vendor];
    if (standIn) announceEnds({ clock, engine }, standIn, address, () => losses() < lostWebhooks);
  }

  const rig = {
    vendors,
    assemblyDir,
    clock,
    engine,
    client,
    dynamo,
    table,
    secrets,
    provisions: {
      ownSecrets: resources('AWS::SecretsManager::Secret').length,
      alarms: resources('AWS::CloudWatch::Alarm').length,
      logMonths: Math.max(...resources('AWS::Logs::LogGroup').map(({ properties }) => properties.RetentionInDays)) / 30,
    } satisfies Provisions,

    vendorCalls: (operation?: string) => sum(standIns.map((standIn) => standIn.count(operation))),

    /** The engine counts the states that are entered. An execution's start is one more. */
    transitions: () =>
      sum([engine.counters.executions, ...Object.values(engine.counters.transitions)].flatMap(Object.values)),

    async items() {
      const items = [];
      for await (const page of paginateScan({ client: dynamo }, { TableName: table })) items.push(...page.Items);
      return items;
    },

    /** Everything since the engine started. Sizing the table reads it, so call this last. */
    async usage(): Promise<Usage> {
      const { executions, invocations, readUnits, writeUnits, logBytes, calls, ticks } = engine.counters;
      const invokedMb = ({ name, properties }) => (invocations[name] ?? 0) * properties.MemorySize;
      return {
        transitions: rig.transitions(),
        executions: sum(Object.values(executions)),
        invocations: sum(Object.values(invocations)),
        invokedGb: sum(resources('AWS::Lambda::Function').map(invokedMb)) / 1024,
        readUnits,
        writeUnits,
        logBytes,
        secretCalls: calls['secretsmanager:GetSecretValue'] ?? 0,
        ticks,
        tableBytes: sum((await rig.items()).map(storedBytes)),
      };
    },

    /** Every job, oldest first, with the seconds from its end at the vendor to the end of its task's execution. */
    jobs() {
      const ofTasks = engine.executions().filter(({ stateMachineArn }) => stateMachineArn.endsWith('-job'));
      const taskOf = ({ input }) => JSON.parse(input).task;
      // A mapped task has an execution that expands its list, and no job.
      const mapped = new Set(ofTasks.map(taskOf).filter(isItem).map(nodeIdOf));
      const executions = ofTasks.filter((execution) => !mapped.has(taskOf(execution)));
      assert.equal(executions.length, sum(standIns.map(({ jobs }) => jobs.length)), 'Each task has one job.');
      return executions.map(({ input, output, cause, stopDate }) => {
        const [{ task }, result] = [JSON.parse(input), JSON.parse(output ?? JSON.parse(cause).errorMessage)];
        const vendor = vendors[vendorOf(task)];
        const job = vendor.job(result.jobId);
        assert.equal(result.state, job.state);
        return { task, delay: (stopDate - job.endedAt) / 1000 };
      });
    },

    /** Starts a run as the CLI does. */
    async start(dag: string, date: string) {
      await client.startRun(await client.planStart(dag, { date }));
      await clock.advance(0);
    },

    /** Lets virtual time pass until no execution runs. It reads nothing that the engine would count. */
    async drain() {
      while (engine.executions().some(({ status }) => status === 'RUNNING')) await clock.advance(10_000);
    },

    async run(dag: string, date: string) {
      await rig.start(dag, date);
      await rig.drain();
      assert.ok(isOver((await client.run(dag, date)).state));
    },

    async close() {
      client.close();
      dynamo.destroy();
      await engine.close();
      await Promise.all(standIns.map((standIn) => standIn.close()));
    },
  };
  return rig;
}

function storedBytes(item: Record<string, object>): number {
  const attributes = Object.entries(item).map(([name, value]) => Buffer.byteLength(name + Object.values(value)[0]));
  return ITEM_OVERHEAD_BYTES + sum(attributes);
}
