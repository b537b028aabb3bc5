import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { synthesize } from '../lib/cli/local/app.js';
import { Output } from '../lib/cli/output.js';
import { AirbyteStandIn } from '../lib/testing/airbyte/stand-in.js';
import { DatabricksStandIn } from '../lib/testing/databricks/stand-in.js';
import { DbtCloudStandIn } from '../lib/testing/dbt/stand-in.js';
import { SnowflakeStandIn } from '../lib/testing/snowflake/stand-in.js';

// Runs the example app, kills it in the middle of a sync, runs it again, and asks the vendors what they saw.

const DATE = '2026-03-01';

const airbyte = await AirbyteStandIn.start({ plan: () => ({ seconds: Number.POSITIVE_INFINITY }) });
const snowflake = await SnowflakeStandIn.start({ plan: () => ({ results: [{ columns: ['ORDER_ID'], rows: [] }] }) });
const vendors = [
  { name: 'dbt Cloud', secret: 'DBT', standIn: await DbtCloudStandIn.start() },
  { name: 'Airbyte', secret: 'AIRBYTE', standIn: airbyte },
  { name: 'Snowflake', secret: 'SNOWFLAKE', standIn: snowflake },
  { name: 'Databricks', secret: 'DATABRICKS', standIn: await DatabricksStandIn.start() },
];
const credentials = vendors.map(({ secret, standIn }) => [
  `RELATCH_CREDENTIALS_${secret}`,
  JSON.stringify(standIn.credentials),
]);
const scratch = await mkdtemp(join(tmpdir(), 'relatch-demo-'));

function step(text: string): void {
  console.log(`\n== ${text}`);
}

function run(app: string, dag: string) {
  const words = ['run', dag, '--date', DATE];
  console.log(`$ relatch --local ${words.join(' ')}`);
  const args = ['dist/bin/relatch.js', '--local', '--app', app, '--state', join(scratch, 'state'), ...words];
  const env = { ...process.env, ...Object.fromEntries(credentials) };
  const child = spawn(process.execPath, args, { stdio: 'inherit', env });
  return { child, exited: once(child, 'exit') };
}

/** A status call shows that the command knows the sync's id. The pause lets it print what it has learnt. */
async function untilSyncIsPolled(child: ChildProcess): Promise<void> {
  const before = airbyte.count('status');
  while (airbyte.count('status') === before) {
    if (child.exitCode !== null) throw new Error('The command ended before it had asked about the sync.');
    await pause(50);
  }
  await pause(1000);
}

try {
  step('Synthesizing bin/app.ts. The embedded engine will play AWS, and stand-ins on loopback the vendors.');
  const app = await synthesize(undefined, join(scratch, 'cdk.out'), new Output(false, process.stdout, process.stderr));

  step('Starting a run of the ingest dag.');
  const first = run(app, 'ingest');
  await untilSyncIsPolled(first.child);
  first.child.kill('SIGKILL');
  await first.exited;
  step(`Killed it with kill -9. At Airbyte, ${airbyte.jobs.map((job) => `job ${job.id} is ${job.state}`).join(', ')}.`);

  step('Starting the same run again.');
  const second = run(app, 'ingest');
  await untilSyncIsPolled(second.child);
  for (const { id } of airbyte.jobs) airbyte.finish(id);
  const [ingestCode] = await second.exited;
  if (ingestCode !== 0) throw new Error('The ingest dag did not succeed.');

  step('Running the dag that waits for it: a model, a check, some code and a branch.');
  const [code] = await run(app, 'orders').exited;

  step("The vendors' own counts of the jobs that they started:");
  for (const { name, standIn } of vendors) console.log(`${name.padEnd(11)} ${standIn.jobs.length}`);
  const oneEach = vendors.every(({ standIn }) => standIn.jobs.length === 1);
  process.exitCode = code === 0 && oneEach ? 0 : 1;
} finally {
  await Promise.all(vendors.map(({ standIn }) => standIn.close()));
  await rm(scratch, { recursive: true, force: true });
}
