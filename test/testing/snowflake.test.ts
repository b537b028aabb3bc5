import { expect, it } from 'vitest';
import { snowflakeConnector } from '../../lib/connectors/snowflake/connector.js';
import { SnowflakeStandIn } from '../../lib/testing/snowflake/stand-in.js';
import { attemptsAt } from '../connectors/harness.js';

const THREE = ['INSERT INTO a VALUES (1)', 'UPDATE b SET x = 1', 'SELECT * FROM c'];
const attempt = attemptsAt(SnowflakeStandIn, snowflakeConnector, { sql: `${THREE.join(';\n')};` });

it('commits statement by statement, and keeps what was committed after a cancel', async () => {
  const { server, submit, cancel, advance } = await attempt({ plan: { seconds: 30 } });
  await submit();
  expect(server.committed).toEqual([]);
  advance(15);
  await cancel();
  advance(60);
  expect(server.committed).toEqual([THREE[0]]);
});

it.each([
  ['BEGIN; INSERT a; INSERT b; COMMIT', 'succeeded', ['INSERT a', 'INSERT b']],
  ['BEGIN; INSERT a; INSERT b; COMMIT', 'failed', []],
  ['BEGIN; INSERT a; ROLLBACK; INSERT b', 'succeeded', ['INSERT b']],
  ['BEGIN; INSERT a; DROP b; COMMIT', 'failed', ['INSERT a', 'DROP b']],
])('follows the transaction in %s when it has %s', async (sql, outcome, committed) => {
  const { server, submit } = await attempt({ task: { sql }, plan: { outcome } });
  await submit();
  expect(server.committed).toEqual(committed);
});

it.each([
  [{}, true, 1],
  [{}, false, 2],
  [{ plan: { seconds: 9 }, resendWhileRunning: 'join' }, true, 1],
  [{ plan: { seconds: 9 }, resendWhileRunning: 'runAgain' }, true, 2],
  [{ plan: { outcome: 'failed' }, resendAfterFailure: 'join' }, true, 1],
  [{ plan: { outcome: 'failed' }, resendAfterFailure: 'runAgain' }, true, 2],
])('under %j, a resend with retry=%s leaves %i batches', async (options, retry, batches) => {
  const { server, submit, resend, find } = await attempt(options);
  await submit();
  const { job } = await (retry ? resend() : submit());
  expect(server.jobs).toHaveLength(batches);
  expect(job.id).toBe(server.jobs.at(-1).id);
  expect(await find()).toEqual(server.jobs.map(({ id }) => id));
});

it.each([-3600, 120])('refuses a JWT issued %i seconds from now', async (seconds) => {
  const { call, check } = await attempt();
  const now = call.now();
  call.now = () => now + seconds * 1000;
  await expect(check()).rejects.toThrow('390144');
});

it('shows a batch in history only after the lag, and no longer once it is forgotten', async () => {
  const { server, submit, find, status, advance } = await attempt({ historyLagSeconds: 20 });
  const { job } = await submit();
  expect(await find()).toEqual([]);
  advance(20);
  expect(await find()).toEqual([job.id]);
  server.forget(job.id);
  advance(120);
  expect((await status()).state).toBe('lost');
});
