import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { snowflakeConnector as connector } from '../../lib/connectors/snowflake/connector.js';
import { SnowflakeStandIn } from '../../lib/testing/snowflake/stand-in.js';

export const THREE = ['INSERT INTO a VALUES (1)', 'UPDATE b SET x = 1', 'SELECT * FROM c'];

/** A stand-in on its own clock, and one attempt of a task against it. */
export async function attempt({ task = {}, secret = {}, timeoutSeconds = 3600, plan = {}, ...options } = {}) {
  let time = Date.parse('2026-03-01T05:00:00Z');
  const now = () => time;
  const server = await SnowflakeStandIn.start({ now, plan: () => plan, ...options });
  onTestFinished(() => server.close());
  const credentials = connector.credentials.parse({ ...server.credentials, ...secret });
  const call = {
    credentials,
    now,
    signal: new AbortController().signal,
    key: randomUUID(),
    since: time,
    timeoutSeconds,
  };
  const prepared = await connector.prepare(connector.options.parse({ sql: `${THREE.join(';\n')};`, ...task }), call);
  const request = JSON.parse(JSON.stringify(prepared.request));
  const job = (memo?) => ({ id: server.jobs[0].id, request, memo: memo && JSON.parse(JSON.stringify(memo)) });
  return {
    server,
    call,
    advance: (seconds) => {
      time += seconds * 1000;
    },
    submit: (resend = false) => connector.submit(request, { ...call, resend }),
    status: (memo?) => connector.status(job(memo), call),
    cancel: () => connector.cancel(job(), call),
    find: async () => (await connector.find(request, call)).map(({ id }) => id),
    check: (tasks = []) => connector.check(call, tasks),
  };
}
