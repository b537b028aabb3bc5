import { beforeAll, expect, test } from 'vitest';
import { postgresSql } from '../../lib/index.js';
import { assembly } from '../support/world.js';
import { dagsOf, fileServer, worldWith } from './support.js';

const server = fileServer({ tls: true });
const WHO = `SELECT current_user AS "user", current_database() AS database, current_schema AS schema, ssl
  FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
const folder = assembly({ dags: dagsOf({ who: WHO }) });
const elsewhere = assembly({
  dags: dagsOf(
    { who: postgresSql({ sql: WHO, host: '{{ params.host }}', database: 'shop' }) },
    { params: { host: '' } },
  ),
});

const PASSWORD = 'p@ss/w#rd?:%canary';
const at = (host = '127.0.0.1') => `${host}:${server.port}`;
const url = (rest = '', host = undefined) => `postgres://app:${encodeURIComponent(PASSWORD)}@${at(host)}/shop${rest}`;

beforeAll(async () => {
  await server.query(`CREATE ROLE app LOGIN PASSWORD '${PASSWORD}'`);
  await server.query('CREATE DATABASE shop OWNER app');
});

async function errorOfCheck(secret) {
  const { client, engine } = await worldWith(folder, secret);
  const [{ error }] = await client.call('checkCredentials', {});
  expect(JSON.stringify([error, engine.logs])).not.toContain('canary');
  return error;
}

test.each([
  ['a URL in JSON', () => ({ url: url() })],
  ['a URL by itself', () => `${url()}\r\n`],
  ['a password that is not encoded', () => `postgresql://app:${PASSWORD}@${at()}/shop`],
  ['a command of psql', () => `psql '${url('?sslmode=disable')}'`],
  ['a line of .env', () => `\uFEFFDATABASE_URL="${url()}"`],
  ['JDBC’s URL', () => ({ url: `jdbc:postgresql://${at()}/shop`, username: 'app', password: PASSWORD })],
  [
    'SQLAlchemy’s, with a schema',
    () => url('?currentSchema=pg_catalog').replace(':', 'ql+psycopg2:'),
    { schema: 'pg_catalog' },
  ],
  [
    'the JSON of RDS',
    () => ({
      engine: 'postgres',
      host: '127.0.0.1',
      port: server.port,
      username: 'app',
      password: PASSWORD,
      dbname: 'shop',
      dbInstanceIdentifier: 'shop',
    }),
  ],
  ['an authority of its own', () => ({ url: url('', 'localhost'), ca: server.ca }), { ssl: 'true' }],
  ['no-verify', () => url('?sslmode=no-verify'), { ssl: 'true' }],
])('the secret may be %s', async (_, secret, more = {}) => {
  const { task, engine } = await worldWith(folder, secret());

  const done = await task('who');
  expect(done.output?.rows ?? done.error).toEqual([
    { user: 'app', database: 'shop', schema: 'public', ssl: 'false', ...more },
  ]);
  expect(JSON.stringify([done, engine.logs, engine.executions()])).not.toContain('canary');
});

test('a secret that RDS manages takes its host from the task, and no other secret does', async () => {
  const managed = await worldWith(elsewhere, { username: 'app', password: PASSWORD });
  expect((await managed.task('who', { params: { host: at() } })).output.rows).toMatchObject([{ database: 'shop' }]);

  const whole = await worldWith(elsewhere, url());
  expect((await whole.task('who', { params: { host: at('localhost') } })).error.message).toMatch(/another host/);
});

test.each([
  [
    'a wrong password',
    () => url().replace('canary', 'canary2'),
    'CredentialsRefused',
    /password authentication failed/,
  ],
  ['no password', () => `postgres://app@${at()}/shop`, 'CredentialsRefused', /the secret has none/],
  ['an unknown database', () => url('s'), 'CredentialsRefused', /"shops" does not exist/],
  ['an unknown authority', () => url('?sslmode=require', 'localhost'), 'PostgresNotVerified', /self.signed.*"ca"/],
  ['another host’s certificate', () => ({ url: url(), ca: server.ca }), 'PostgresNotVerified', /altnames/],
  ['no host', () => ({ username: 'app', password: PASSWORD }), 'InvalidCredentials', /names no host/],
])('credentials check names %s', async (_, secret, name, message) => {
  expect(await errorOfCheck(secret())).toMatchObject({ name, message: expect.stringMatching(message) });
});

test('each missing right names a GRANT that mends it', async () => {
  for (const user of ['first', 'Second One']) {
    await server.query(`CREATE ROLE "${user}" LOGIN PASSWORD 'canary'`);
    const secret = { host: at(), user, password: 'canary' };
    const { name, message } = await errorOfCheck(secret);
    expect(name).toBe('PermissionDenied');

    await server.query(/run: (.*GRANT.*)/.exec(message)[1]);
    expect(await errorOfCheck(secret)).toBeNull();
    expect((await (await worldWith(folder, secret)).task('who')).output.rows).toMatchObject([{ user }]);
  }

  await server.query('ALTER ROLE first SET default_transaction_read_only = on');
  expect((await errorOfCheck({ host: at(), user: 'first', password: 'canary' })).name).toBe('PostgresReadOnly');
});

test('a server that is down is named', async () => {
  await server.kill();

  expect(await errorOfCheck(url())).toMatchObject({
    name: 'VendorUnreachable',
    message: expect.stringMatching(/ECONNREFUSED.*vpc/),
  });
  await server.start();
});
