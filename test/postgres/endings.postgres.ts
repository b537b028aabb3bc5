import { beforeEach, expect, test } from 'vitest';
import { postgresSql } from '../../lib/index.js';
import { scratchFolder, spawnCli, until } from '../cli/support/command.js';
import { assembly } from '../support/world.js';
import { DATE, dagsOf, fileServer } from './support.js';

// With the real command line, on the real clock.

const server = fileServer();
const sql = 'INSERT INTO done VALUES (1); SELECT pg_sleep(600)';
const app = assembly({ dags: dagsOf({ endless: sql, timed: postgresSql({ sql, timeoutSeconds: 4 }) }) });

beforeEach(() => server.query('DROP TABLE IF EXISTS done; CREATE TABLE done (n int)').then(() => {}));

function project() {
  const flags = ['--local', '--app', app, '--state', scratchFolder(), '--json'];
  return (line) => spawnCli([...flags, ...line.split(' ')], { env: { RELATCH_CREDENTIALS_POSTGRES: server.url } });
}

const sleepers = async () => (await server.query("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")).length;

test.each([
  ['a timeout', 'timed', () => {}, { state: 'failed', error: { name: 'TaskTimedOut' } }],
  ['a cancel', 'endless', (relatch) => relatch(`cancel endless ${DATE}`).ended, { state: 'cancelled' }],
])('%s ends the statement on the server, and nothing commits', async (_, dag, act, end) => {
  const relatch = project();
  const run = relatch(`run ${dag} --date ${DATE}`);
  await until(sleepers);
  await act(relatch);

  expect((await run.ended).json.tasks.it).toMatchObject(end);
  expect(await sleepers()).toBe(0);
  expect(await server.query('TABLE done')).toEqual([]);
  // The end of the command would have closed the connection too, but left no outcome.
  const [{ outcome }] = await server.query('SELECT outcome FROM _relatch.markers ORDER BY written_at DESC');
  expect(JSON.parse(outcome).state).toBe('cancelled');
});

test('the server ends the statement of a function that has died', async () => {
  const run = project()(`run endless --date ${DATE}`);
  await until(sleepers);
  await run.kill();

  await until(async () => (await sleepers()) === 0);
  expect(await server.query('TABLE done')).toEqual([]);
});
