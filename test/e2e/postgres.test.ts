import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dag, postgresCheck, postgresSql, runCode, waitForSql } from '../../lib/index.js';
import { ConnectionReset } from '../../lib/local/engine.js';
import { PostgresStandIn, runDag, VirtualClock } from '../../lib/testing/index.js';
import { synthesize } from '../../lib/testing/stack.js';
import { resourcesOf } from '../support/apps.js';
import { assembly, startWorld } from '../support/world.js';

const date = '2026-03-01';
const sql = 'INSERT INTO t VALUES (1)';
const DAY_SECONDS = 86_400;
const folder = assembly({
  dags: [
    dag('load', { tasks: { it: postgresSql({ sql }) } }),
    dag('sensor', { tasks: { it: waitForSql({ vendor: 'postgres', sql: 'SELECT ready()' }) } }),
    dag('code', { tasks: { it: runCode({ entry: new URL('./code/told-entry.ts', import.meta.url) }) } }),
  ],
});

async function open(seconds) {
  const world = await startWorld(folder);
  const postgres = await PostgresStandIn.start({ now: () => world.clock.now(), plan: () => ({ seconds }) });
  onTestFinished(() => postgres.close());
  world.credentials.postgres = postgres.credentials;
  return { ...world, postgres, task: async (id = 'load') => (await world.over(id, date)).tasks.it };
}

test('runDag runs SQL, a check and a sensor on the stand-in', async () => {
  const clock = new VirtualClock(Date.parse(date));
  const postgres = await PostgresStandIn.start({
    now: () => clock.now(),
    plan: () => ({ seconds: 5, rows: [{ id: 7 }] }),
  });
  onTestFinished(() => postgres.close());
  const tasks = {
    ready: waitForSql({ vendor: 'postgres', sql: 'SELECT max(id) FROM raw' }),
    load: postgresSql({ sql: 'BEGIN; CALL load({{ tasks.ready.output.rows.0.id }}); COMMIT', after: ['ready'] }),
    tidy: postgresSql({ sql: 'VACUUM t', transaction: false, after: ['load'] }),
    check: postgresCheck({ sql: 'TABLE bad', expect: 'no_rows', after: ['tidy'] }),
  };

  const run = await runDag(dag('d', { tasks }), { date, clock, credentials: { postgres: postgres.credentials } });

  expect(run.tasks.check.error.name).toBe('CheckFailed');
  expect(postgres.committed.map(({ request }) => request.statements)).toEqual([
    ['SELECT max(id) FROM raw'],
    ['BEGIN', "CALL load('7')"],
    ['VACUUM t'],
    ['TABLE bad'],
  ]);
});

test('SQL that is cut off late is sent again with a whole timeout, and spends no retry', async () => {
  const { start, seconds, postgres, task } = await open(600);
  await start('load', { date });
  await seconds(500);
  postgres.fault('waiting', { kind: 'reset' });

  const { state, attempts } = await task();
  expect(state).toBe('succeeded');
  expect(attempts.map(({ error }) => error?.name)).toEqual(['PostgresInterrupted', undefined]);
  expect(postgres.committed).toHaveLength(1);
});

test('an outage that outlasts the timeout spends no retry either', async () => {
  const { start, seconds, postgres, task } = await open(60);
  await start('load', { date });
  await seconds(5);
  const outage = postgres.fault('any', { kind: 'reset' }, Infinity);
  await seconds(1200);
  await outage.release();

  expect((await task()).state).toBe('succeeded');
  expect(postgres.committed).toHaveLength(1);
});

test('SQL that is always cut off fails in the end, and says so', async () => {
  const { start, postgres, task } = await open(0);
  postgres.fault('commit', { kind: 'reset' }, Infinity);
  await start('load', { date });

  expect((await task()).error.name).toBe('PostgresInterrupted');
  expect(postgres.committed).toEqual([]);
});

test('an unanswered send is not repeated once its marker may have been removed', async () => {
  const { start, seconds, crash, engine, postgres, task } = await open(0);
  engine.intercept = async (call, forward) => {
    if (call.kind === 'event') return undefined;
    const reply = await forward();
    return call.kind === 'enqueue' ? Promise.reject(new ConnectionReset()) : reply;
  };
  crash(await start('load', { date }));
  await seconds(15 * DAY_SECONDS);
  engine.intercept = undefined;
  postgres.markers.clear();
  await start('load', { date });

  expect((await task()).error).toMatchObject({ name: 'OutcomeUnknown', message: expect.stringContaining('14 days') });
  expect(postgres.committed).toHaveLength(1);
});

test('a sensor’s query that would outlast its function is ended, and not sent again', async () => {
  const { start, postgres, task } = await open(Infinity);
  await start('sensor', { date });

  expect((await task('sensor')).error).toMatchObject({ name: 'TaskTimedOut', message: expect.stringContaining('840') });
  expect(postgres.jobs.map(({ state }) => state)).toEqual(['cancelled']);
});

test('a longer timeout than SQL may run is refused, with advice', () => {
  const dags = [dag('d', { defaults: { timeoutSeconds: 841 }, tasks: { it: postgresSql({ sql }) } })];

  expect(() => synthesize({ dags })).toThrow(/task "it": timeoutSeconds is 841.*840.*defaults.postgres.*runPython/);
});

test('only the job function may read the secret or call the Postgres function, which may only log', () => {
  const template = JSON.parse(readFileSync(join(folder, 'Test.template.json'), 'utf8'));
  const policies = [...resourcesOf(template, 'IAM::Policy'), ...resourcesOf(template, 'IAM::ManagedPolicy')];
  const roleOf = ({ Properties }) => /(Job|Code|Postgres|Control)Role/.exec(Properties.Roles[0].Ref)?.[1];
  const rolesWith = (pattern) =>
    policies.filter(({ Properties }) => pattern.test(JSON.stringify(Properties.PolicyDocument))).map(roleOf);
  const { Statement } = policies.find((policy) => roleOf(policy) === 'Postgres').Properties.PolicyDocument;

  expect(policies.map(roleOf)).toContain('Code');
  expect(rolesWith(/secretsmanager:/)).toEqual(['Job']);
  expect(rolesWith(/FunctionsPostgres/)).toEqual(['Job']);
  expect(Statement.flatMap(({ Action }) => Action)).toEqual(['logs:CreateLogStream', 'logs:PutLogEvents']);
});
