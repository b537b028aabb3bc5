import { createPrivateKey } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GetExecutionHistoryCommand } from '@aws-sdk/client-sfn';
import { expect, onTestFinished, test } from 'vitest';
import { airbyteSync, dag, databricksRunNow, snowflakeSql } from '../../lib/index.js';
import { AirbyteStandIn } from '../../lib/testing/airbyte/stand-in.js';
import { DatabricksStandIn } from '../../lib/testing/databricks/stand-in.js';
import { SnowflakeStandIn } from '../../lib/testing/snowflake/stand-in.js';
import { rawTable } from '../support/items.js';
import { assembly, CONNECTION, each, startWorld } from '../support/world.js';

const airbyte = (n) => (credentials) => airbyteSync({ credentials, connectionId: CONNECTION.replace(/.$/, n) });
const snowflake = (credentials) => snowflakeSql({ credentials, sql: 'SELECT 1' });
const databricks = (credentials) => databricksRunNow({ credentials, job: '412' });

/** Every shape of secret: its stand-in, how that signs callers in, and a task that uses it. */
const SHAPES = Object.entries({
  airbyteClient: [AirbyteStandIn, 'client', airbyte(1)],
  airbyteBasic: [AirbyteStandIn, 'basic', airbyte(2)],
  airbyteToken: [AirbyteStandIn, 'token', airbyte(3)],
  snowflakeKeyPair: [SnowflakeStandIn, 'keyPair', snowflake],
  snowflakeToken: [SnowflakeStandIn, 'token', snowflake],
  snowflakeOauth: [SnowflakeStandIn, 'oauth', snowflake],
  databricksToken: [DatabricksStandIn, 'token', databricks],
  databricksClient: [DatabricksStandIn, 'client', databricks],
});
const SECRET_FIELDS = ['clientSecret', 'password', 'token', 'refreshToken', 'privateKey', 'passphrase'];

const tasks = Object.fromEntries(SHAPES.map(([name, [, , task]]) => [name, task(name)]));
const app = assembly({ dags: [dag('all', { tasks, maxActiveRuns: 20, defaults: { pollSeconds: 60 } })] });

/** The request, quoted in every field in which one of the vendors explains an error. */
function quoting({ headers, body }) {
  const text = `Could not handle ${headers.authorization} ${JSON.stringify(body)}`;
  const fields = ['message', 'detail', 'title', 'error', 'error_description'].map((field) => [field, text]);
  return { ...Object.fromEntries(fields), code: '000001', error_code: 'BAD_REQUEST', data: { message: text } };
}

/** A world with a stand-in for each shape. `canaries` gathers the secrets and everything that was made from them. */
async function canaryWorld() {
  const secrets = {};
  const world = await startWorld(app, { secrets: (id) => secrets[id.split('/').at(-1)] });
  const state = { world, secrets, canaries: new Set<string>(), echo: undefined, echoed: 0 };
  for (const [name, [StandIn, auth]] of SHAPES) {
    const standIn = await StandIn.start({ now: () => world.clock.now(), auth });
    onTestFinished(() => standIn.close());
    const secret = { ...standIn.credentials };
    if (secret.privateKey) {
      secret.passphrase = 'canary-passphrase';
      const locked = { type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: secret.passphrase };
      secret.privateKey = createPrivateKey(secret.privateKey).export(locked);
    }
    secrets[name] = JSON.stringify(secret);
    for (const field of SECRET_FIELDS) {
      if (secret[field]) state.canaries.add(secret[field].split('\n')[2] ?? secret[field]);
    }
    const route = standIn.route.bind(standIn);
    standIn.route = (request) => {
      const { authorization } = request.headers;
      if (authorization) state.canaries.add(authorization.split(' ')[1].slice(-24));
      const found = route(request);
      if (found?.operation !== state.echo?.operation) return found;
      state.echoed++;
      return { ...found, handle: () => ({ status: state.echo.status, body: quoting(request) }) };
    };
  }
  return state;
}

/** Each place in which a canary shows, with the text around it. */
async function leaks({ world, canaries }) {
  const history = ({ executionArn }) => world.sfn.send(new GetExecutionHistoryCommand({ executionArn }));
  const deployed = readdirSync(app, { recursive: true }).filter((file) => file.endsWith('.json'));
  const places = {
    template: deployed.map((file) => readFileSync(join(app, file), 'utf8')),
    history: await Promise.all(world.engine.executions().map(history)),
    item: await rawTable(world.engine).items(),
    log: world.engine.logs,
    message: world.engine.messages,
    check: await world.client.checkCredentials(),
  };
  return Object.entries(places).flatMap(([place, content]) => {
    const text = JSON.stringify(content);
    const found = [...canaries].map((canary) => text.indexOf(canary)).filter((at) => at >= 0);
    return found.map((at) => `${place}: ${text.slice(Math.max(0, at - 160), at + 30)}`);
  });
}

test('no secret, and nothing made from one, is kept or shown, whether the vendor takes it or quotes it in an error', {
  tags: 'long',
}, async () => {
  const state = await canaryWorld();
  const { world } = state;
  const runWith = async (date, echo) => {
    Object.assign(state, { echo, echoed: 0 });
    await world.start('all', { date });
    expect(state.echoed, JSON.stringify(echo)).toBeGreaterThan(2);
  };
  await runWith('2026-03-01', { operation: 'token', status: 400 });
  await runWith('2026-03-02', { operation: 'submit', status: 400 });
  await runWith('2026-03-03', { operation: 'submit', status: 403 });
  await runWith('2026-03-04', { operation: 'status', status: 503 });
  state.echo = undefined;
  expect((await world.over('all', '2026-03-04')).state).toBe('succeeded');
  await runWith('2026-03-05', { operation: 'submit', status: 401 });

  expect(world.alerts().length).toBeGreaterThan(1);
  expect(await leaks(state)).toEqual([]);

  // The search can find something: params are not secret.
  state.canaries.add('2026-03-01T00:00:00Z');
  const places = (await leaks(state)).map((leak) => leak.split(':')[0]);
  expect(places).toEqual(expect.arrayContaining(['history', 'item', 'log', 'message']));
});

test('a secret that cannot be read as it was stored is not quoted in the error that says so', async () => {
  const state = await canaryWorld();
  const spoil = [
    (text) => text.slice(0, -1),
    (text) => text.replaceAll('"', "'"),
    (text) => JSON.stringify(text),
    (text) => JSON.stringify(Object.values(JSON.parse(text))),
    (text) => text.replace(/"(token|clientSecret|password|passphrase)":"([^"]+)"/, '"$1":["$2"]'),
    (text) => text.replace(/"(token|clientSecret|password|passphrase)":"([^"]+)"/, '"$1":"$2\\u0000\\n$2"'),
    (text) => text.replace(/"(token|clientSecret|password|passphrase)":"([^"]+)"/, '"url":"ftp://me:$2@127.0.0.1"'),
    (text) => text.replace(/"(token|clientSecret|password|passphrase)":"([^"]+)"/, '"$1":"$2-wrong"'),
  ];
  for (const [index, [name]] of SHAPES.entries()) state.secrets[name] = spoil[index](state.secrets[name]);

  const run = await state.world.run('all', { date: '2026-03-01' });

  expect(new Set(Object.values(each(run, 'state')))).toEqual(new Set(['failed']));
  expect(await leaks(state)).toEqual([]);
});
