import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { snowflakeConnector } from '../../lib/connectors/snowflake/connector.js';
import { credentialsSchema } from '../../lib/connectors/snowflake/credentials.js';
import { describeIssues } from '../../lib/model/parsing.js';
import { keyPair } from '../../lib/testing/snowflake/auth.js';
import { SnowflakeStandIn } from '../../lib/testing/snowflake/stand-in.js';
import { attemptsAt } from './harness.js';

const attempt = attemptsAt(SnowflakeStandIn, snowflakeConnector, { sql: 'SELECT 1' });

const passphrase = ' open sesame ';
const pem = (type, cipher?) =>
  keyPair().privateKey.export({ type, format: 'pem', ...(cipher && { cipher, passphrase }) });
const otherKey = (type, options) =>
  generateKeyPairSync(type, options).privateKey.export({ type: 'pkcs8', format: 'pem' });

describe.each([
  ['PKCS#8', pem('pkcs8')],
  ['encrypted PKCS#8', pem('pkcs8', 'des3')],
  ['PKCS#1', pem('pkcs1')],
  ['encrypted PKCS#1', pem('pkcs1', 'aes-256-cbc')],
])('a %s key', (_, key) => {
  it.each(['\n', '\r\n', ' ', '', '\\n', '\\r\\n'])('signs in with %j for its line breaks', async (lineBreak) => {
    const { check, server } = await attempt({ secret: { privateKey: key.replaceAll('\n', lineBreak), passphrase } });
    await check();
    expect(server.count()).toBe(1);
  });

  it.each([/$/, /.{76}/g])('signs in when the whole file is wrapped in base64, with line breaks at %s', async (at) => {
    const { check, server } = await attempt({ secret: { privateKey: btoa(key).replace(at, '$&\n'), passphrase } });
    await check();
    expect(server.count()).toBe(1);
  });

  it('is read without its BEGIN and END lines', () => {
    const privateKey = key.replace(/-----.*-----/g, '');
    const { auth } = credentialsSchema.parse({ account: 'a-b', user: 'u', privateKey, passphrase });
    expect(auth.key.equals(keyPair().privateKey)).toBe(true);
  });
});

it.each([
  [' MyOrg-My_Acct ', 'MYORG-MY_ACCT', 'myorg-my-acct.snowflakecomputing.com'],
  ['myorg.myacct', 'MYORG-MYACCT', 'myorg-myacct.snowflakecomputing.com'],
  ['XY12345.us-east-2.aws', 'XY12345', 'xy12345.us-east-2.aws.snowflakecomputing.com'],
  ['xy12345.us-west-2', 'XY12345', 'xy12345.snowflakecomputing.com'],
  ['xy12345.us-west-2.privatelink', 'XY12345', 'xy12345.us-west-2.privatelink.snowflakecomputing.com'],
  ['myorg-myacct.privatelink', 'MYORG-MYACCT', 'myorg-myacct.privatelink.snowflakecomputing.com'],
  ['xy12345.cn-northwest-1.aws', 'XY12345', 'xy12345.cn-northwest-1.aws.snowflakecomputing.cn'],
  ['acct-a1b2.global', 'ACCT', 'acct-a1b2.global.snowflakecomputing.com'],
  ['https://myorg-myacct.snowflakecomputing.com/console', 'MYORG-MYACCT', 'myorg-myacct.snowflakecomputing.com'],
  ['https://app.snowflake.com/myorg/myacct/#/homepage', 'MYORG-MYACCT', 'myorg-myacct.snowflakecomputing.com'],
  ['app.snowflake.com/eu-west-1/xy12345/', 'XY12345', 'xy12345.eu-west-1.snowflakecomputing.com'],
])('reads the account %j', (account, name, host) => {
  expect(credentialsSchema.parse({ account, token: 't', url: '' })).toMatchObject({
    account: { name },
    url: `https://${host}`,
  });
});

it.each([
  ['a missing passphrase', { privateKey: pem('pkcs8', 'aes-256-cbc') }, 'Add its "passphrase"'],
  ['a wrong passphrase', { privateKey: pem('pkcs8', 'aes-256-cbc'), passphrase: 'canary' }, 'cannot be decrypted'],
  ['half a key', { privateKey: pem('pkcs8').slice(0, 500) }, 'not a whole PEM'],
  ['a public key', { privateKey: keyPair().publicKey.export({ type: 'spki', format: 'pem' }) }, 'is a public key'],
  ['a file name', { privateKey: '~/canary.p8' }, 'file name'],
  ['an elliptic key', { privateKey: otherKey('ec', { namedCurve: 'P-256' }) }, 'RSA key'],
  ['a short key', { privateKey: otherKey('rsa', { modulusLength: 1024 }) }, '2048 bits'],
  ['a key without its user', { privateKey: pem('pkcs8'), user: ' ' }, 'needs "user"'],
  ['a password', { password: 'canary' }, 'takes no password'],
  ['two ways to sign in', { token: 'canary', privateKey: pem('pkcs8') }, 'more than one way'],
  ['half of OAuth', { clientId: 'a', clientSecret: 'canary' }, '"refreshToken"'],
  ['a misspelt key', { privKey: 'canary' }, 'the keys are account, user, privateKey'],
  ['a region without its cloud', { token: 'canary', account: 'xy12345.westeurope' }, 'locator with its region'],
  ['a user in the account', { token: 'canary', account: 'canary@a-b' }, 'account identifier'],
  ["Snowsight's address", { token: 'canary', url: 'https://app.snowflake.com/a/b' }, 'Snowsight'],
])('explains %s without quoting the secret', (_, secret, cause) => {
  const message = describeIssues(credentialsSchema.safeParse({ account: 'a-b', user: 'u', ...secret }).error);
  expect(message).toContain(cause);
  expect(message).not.toMatch(/canary|MII/);
});

it.each([
  ['keyPair', { user: 'someone' }, 'fingerprint SHA256:'],
  ['keyPair', { account: 'other-account' }, 'code 390144'],
  ['keyPair', { privateKey: otherKey('rsa', { modulusLength: 2048 }) }, 'LOGIN_NAME'],
  ['token', { token: 'canary' }, 'network policy'],
  ['oauth', { clientSecret: 'canary' }, 'clientSecret'],
  ['oauth', { refreshToken: 'canary' }, 'refreshToken'],
])('starts nothing when %s credentials are refused', async (auth, secret, cause) => {
  const { server, submit } = await attempt({ auth, secret });
  const error = await submit().catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'CredentialsRefused', persistence: 'lasting', noEffect: true });
  expect(error.message).toContain(cause);
  expect(error.message).not.toContain('canary');
  expect(server.jobs).toEqual([]);
});

it.each(['keyPair', 'token', 'oauth'])('blames a network policy, not the %s credentials', async (auth) => {
  const { submit } = await attempt({ auth, networkPolicyStatus: 401 });
  await expect(submit()).rejects.toMatchObject({ name: 'NetworkBlocked', persistence: 'lasting', noEffect: true });
});

it.each(['keyPair', 'token', 'oauth'])('stays signed in by %s through a long batch', async (auth) => {
  const options = { auth, account: 'xy12345', secret: { account: 'Xy12345.us-east-2.aws' }, timeoutSeconds: 86_400 };
  const { server, submit, status, advance } = await attempt({ ...options, plan: { seconds: 7200 } });
  await submit();
  await status();
  expect(server.count('token')).toBe(auth === 'oauth' ? 1 : 0);
  server.expireTokens();
  expect((await status()).state).toBe('active');
  advance(7200);
  expect((await status()).state).toBe('succeeded');
});

it('checks each role once, including its right to read history, and starts no job', async () => {
  const { server, check } = await attempt();
  await check([{ sql: 'a', role: 'x' }, { sql: 'b', role: 'X' }, { sql: 'c' }]);
  expect(server.requests.map(({ body }) => body.role)).toEqual(['X', undefined]);
  expect(server.jobs).toEqual([]);
  server.behaviour.historyAllowed = false;
  await expect(check()).rejects.toMatchObject({ name: 'SnowflakeHistoryDenied' });
});
