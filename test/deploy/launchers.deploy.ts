import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { AwsV4Signer } from 'aws4fetch';
import { afterAll, expect, test, vi } from 'vitest';
import { dag, runCode, runPython } from '../../lib/index.js';
import { readStacks } from '../../lib/local/template/assembly.js';
import { loadDeployment } from '../../lib/local/template/deployment.js';
import { askCodeToStop, getCodeClaim, winCodeClaim } from '../../lib/store/code-claims.js';
import { putLaunch, withInputStored } from '../../lib/store/code-inputs.js';
import { shareSecrets } from '../../lib/store/code-secrets.js';
import { Table } from '../../lib/store/table.js';
import { assembly } from '../support/world.js';
import { judge, startMoto } from './judges.js';

// The launchers as AWS would start them, against moto's S3 and DynamoDB: a Fargate task by its definition's own command,
// and the two kinds of function by their handlers. In front of moto, another signer checks each of Python's signatures.

const { endpoint: moto } = await startMoto();
const entry = 'test/python/project/functions.py';
const nodeEntry = 'test/cli/support/awkward.mjs';
const tasks = { a: runPython({ entry }), b: runPython({ entry, runOn: 'lambda' }), c: runCode({ entry: nodeEntry }) };
const out = assembly({ dags: [dag('one', { tasks })] });
const {
  tables: [spec],
  resources,
  functions,
} = loadDeployment(out, undefined, () => undefined);
const dynamo = new DynamoDBClient({ endpoint: moto });
await dynamo.send(new CreateTableCommand({ ...spec, BillingMode: 'PAY_PER_REQUEST' }));
const table = new Table(dynamo, spec.TableName);

const [container] = resources.find(({ type }) => type === 'AWS::ECS::TaskDefinition').properties.ContainerDefinitions;
const variables = Object.fromEntries(container.Environment.map(({ Name, Value }) => [Name, Value]));
const s3 = new S3Client({ endpoint: moto, forcePathStyle: true });
await s3.send(new CreateBucketCommand({ Bucket: variables.RELATCH_ASSETS }));
for (const Key of [variables.RELATCH_LAUNCHER, variables.RELATCH_PROJECT]) {
  const zip = join(out, Key);
  execFileSync(judge('python'), [
    '-c',
    'import shutil, sys; shutil.make_archive(sys.argv[1][:-4], "zip", sys.argv[2])',
    zip,
    readStacks(out)[0].assets.get(Key),
  ]);
  await s3.send(new PutObjectCommand({ Bucket: variables.RELATCH_ASSETS, Key, Body: readFileSync(zip) }));
}

const ROLE = { accessKeyId: 'role', secretAccessKey: 'role-secret', sessionToken: 'role-token' };
let lostReplies = 0;
const front = createServer(async (request, response) => {
  const { method, url, headers } = request;
  if (url === '/role')
    return response.end(
      JSON.stringify({
        AccessKeyId: ROLE.accessKeyId,
        SecretAccessKey: ROLE.secretAccessKey,
        Token: ROLE.sessionToken,
      }),
    );
  const body = (await text(request)) || undefined;
  const [, service, names] = /us-east-1\/(\w+)\/aws4_request, SignedHeaders=([^,]+)/.exec(headers.authorization);
  const signed = Object.fromEntries(names.split(';').map((name) => [name, headers[name]]));
  const signer = new AwsV4Signer({
    ...ROLE,
    method,
    url: `http://${headers.host}${url}`,
    headers: signed,
    body,
    service,
    region: 'us-east-1',
    datetime: headers['x-amz-date'],
    allHeaders: true,
  });
  if ((await signer.authHeader()) !== headers.authorization)
    return response.writeHead(403).end('SignatureDoesNotMatch');
  const reply = await fetch(moto + url, { method, body, headers: { ...signed, authorization: headers.authorization } });
  if (headers['x-amz-target']?.endsWith('PutItem') && lostReplies-- > 0) return response.destroy();
  response.writeHead(reply.status).end(Buffer.from(await reply.arrayBuffer()));
}).listen(0, '127.0.0.1');
await once(front, 'listening');
afterAll(() => void front.close());
const origin = `http://127.0.0.1:${front.address().port}`;

function start(program, args, env, cwd?) {
  const child = spawn(program, args, {
    cwd,
    env: { PATH: '/usr/bin:/bin', AWS_REGION: 'us-east-1', RELATCH_TABLE: spec.TableName, ...env },
  });
  const seen = { output: '' };
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (data) => {
      seen.output += data;
    });
  return {
    child,
    says: (words) => vi.waitUntil(() => seen.output.includes(words), 60_000),
    ended: once(child, 'close').then(([code]) => ({ code, ...seen })),
  };
}

const attempt = { dag: 'one', task: 'a', logicalDate: '2026-03-01T00:00:00Z', attempt: 1 };
const context = {
  ds: '2026-03-01',
  ...Object.fromEntries(
    ['logical_date', 'data_interval_start', 'data_interval_end'].map((name) => [name, attempt.logicalDate]),
  ),
};
const launchOf = (name, more?) => ({
  kind: 'python',
  key: crypto.randomUUID(),
  for: attempt,
  timeoutSeconds: 600,
  projectName: 'project',
  environment: {},
  entry: 'functions.py',
  function: name,
  context,
  ...more,
});
const asRole = { AWS_ENDPOINT_URL: origin, AWS_CONTAINER_CREDENTIALS_FULL_URI: `${origin}/role` };
const onFargate = ({ key }, env?) =>
  start(judge('python'), [...container.EntryPoint.slice(1), ...container.Command], {
    ...variables,
    ...asRole,
    RELATCH_KEY: key,
    ...env,
  });
const endOf = async ({ key }) => (await getCodeClaim(table, key)).end;

test('of two Fargate tasks for one attempt one begins the code, also when the replies to its writes are lost', async () => {
  const launch = launchOf('main', { input: { number: 'x'.repeat(100_000) } });
  await putLaunch(table, await withInputStored(table, launch));
  lostReplies = 2;

  const ends = await Promise.all([onFargate(launch).ended, onFargate(launch).ended]);

  expect(ends.map(({ code, output }) => [code, output.includes('größer')]).sort()).toEqual([
    [0, false],
    [0, true],
  ]);
  expect(await endOf(launch)).toMatchObject({
    state: 'succeeded',
    output: { doubled: 'x'.repeat(200_000), file: 'shipped' },
  });
});

test('a Fargate task begins nothing once Relatch has given its attempt up', async () => {
  const launch = launchOf('main', { input: { number: 1 } });
  await putLaunch(table, launch);
  await winCodeClaim(table, launch.key, { claimedAt: 0 });
  expect(await onFargate(launch).ended).toEqual({ code: 0, output: '' });
});

test("ECS's SIGTERM stops the code, and the end is stored", async () => {
  const launch = launchOf('spawns');
  await putLaunch(table, launch);
  const task = onFargate(launch);
  await task.says('ready');
  task.child.kill('SIGTERM');

  expect((await task.ended).output).toContain('tidied');
  expect((await endOf(launch)).state).toBe('cancelled');
});

function onPythonLambda(event) {
  const script = `import json, sys, types, cloud
cloud.on_lambda(json.loads(sys.argv[1]), types.SimpleNamespace(log_group_name="group", log_stream_name="stream", get_remaining_time_in_millis=lambda: 900000))`;
  return start(
    judge('python'),
    ['-c', script, JSON.stringify(event)],
    asRole,
    functions.find(({ isPython }) => isPython).codeDir,
  );
}

function onRunner(event) {
  const script =
    "require('./index.js').handler(JSON.parse(process.argv[1]), { logGroupName: 'group', logStreamName: 'stream', getRemainingTimeInMillis: () => 900000 }).then(() => process.exit())";
  const { codeDir } = functions.find(({ isRunner }) => isRunner);
  const env = { AWS_ENDPOINT_URL: moto, AWS_ACCESS_KEY_ID: 'a', AWS_SECRET_ACCESS_KEY: 'a', LAMBDA_TASK_ROOT: codeDir };
  return start(judge('node'), ['-e', script, JSON.stringify(event)], env, codeDir);
}

const withToken = async (request) => ({
  ...request,
  secrets: { TOKEN: 'vendor.token' },
  share: await shareSecrets(table, request.key, { TOKEN: 'canary-token' }),
});
const entryRun = (does) => ({ op: 'run', key: crypto.randomUUID(), for: attempt, entry: nodeEntry, input: { does } });

test.each([
  ['Python', onPythonLambda, () => launchOf('prints_secrets')],
  ['runCode', onRunner, () => entryRun('throw')],
])('%s on Lambda gets its secret, hides it, marks its lines, and begins once', async (_, deliver, request) => {
  const event = await withToken(request());
  const { output } = await deliver(event).ended;
  const { end, log, runsUntil } = await getCodeClaim(table, event.key);

  expect([end.error.message, runsUntil]).toEqual([expect.stringContaining('refused [secret]'), undefined]);
  expect(log).toEqual({ group: 'group', stream: 'stream', mark: `[${event.key.slice(0, 8)}] ` });
  expect(
    output
      .trimEnd()
      .split('\n')
      .filter((line) => !line.startsWith(log.mark)),
  ).toEqual([]);
  expect(output).not.toContain('canary');
  expect((await deliver(event).ended).output).toBe('');
});

test('the runner outlives code that exits, and stores that at once', async () => {
  const event = await withToken(entryRun('exit'));
  expect((await onRunner(event).ended).code).toBe(0);
  expect((await endOf(event)).error.name).toBe('CodeDied');
});

test('Python on Lambda is stopped through the table', async () => {
  const launch = launchOf('spawns');
  const invocation = onPythonLambda(launch);
  await invocation.says('ready');
  await askCodeToStop(table, launch.key, 0);

  await invocation.ended;
  expect((await endOf(launch)).state).toBe('cancelled');
});
