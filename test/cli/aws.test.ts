import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { GlueStandIn, LambdaStandIn, StepFunctionsStandIn } from '../../lib/testing/index.js';
import { scratchFolder, spawnCli } from './support/command.js';

const app = mkdtempSync(join(tmpdir(), 'relatch-app-'));
beforeAll(() => {
  execFileSync(process.execPath, ['test/cli/support/aws-app.mjs'], {
    env: { ...process.env, CDK_OUTDIR: app, CDK_VALIDATION: 'false' },
  });
});
afterAll(() => rmSync(app, { recursive: true }));

const IDENTITY = `<GetCallerIdentityResponse><GetCallerIdentityResult>
  <Account>210987654321</Account><Arn>arn:aws:iam::210987654321:user/dev</Arn>
</GetCallerIdentityResult></GetCallerIdentityResponse>`;

/** A project whose AWS set-up leads to an account on loopback. `signed` has the key and region of each request to it. */
async function project() {
  const services = {
    glue: await GlueStandIn.start(),
    lambda: await LambdaStandIn.start(),
    states: await StepFunctionsStandIn.start(),
  };
  const signed = new Set();
  const account = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const [, key, region, service] = /Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)/.exec(headers.authorization);
    signed.add(`${key} ${region} ${service}`);
    const reply = await services[service]?.exchange({ method, url, headers, body: await text(request) });
    response.writeHead(reply?.status ?? 200, reply?.headers).end(reply ? reply.body : IDENTITY);
  });
  await once(account.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => Promise.all([account, ...Object.values(services)].map((each) => each.close())));
  const env = {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${account.address().port}`,
    AWS_ACCESS_KEY_ID: 'theirs',
    AWS_REGION: 'eu-west-1',
  };
  const flags = ['--local', '--app', app, '--state', scratchFolder(), '--json'];
  return { ...services, signed, env, start: (line) => spawnCli([...flags, ...line.split(' ')], { env }) };
}

test('AWS tasks and code reach the account only with --aws, which goes on with the same run', {
  tags: 'long',
}, async () => {
  const { start, env, signed, glue, lambda, states } = await project();
  const run = (flags = '') => start(`${flags}run all --date 2026-03-01`).ended;

  const without = await run();
  expect(without.stderr).toContain('[first] print, attempt 1');
  for (const id of ['clean', 'score', 'publish', 'ask'])
    expect(without.json.tasks[id].error.message).toContain('--aws');
  expect(signed.size).toBe(0);

  const { json, stderr } = await run('--aws ');
  expect(stderr).toContain('reach account 210987654321 in eu-west-1, as arn:aws:iam::210987654321:user/dev');
  expect(stderr).not.toContain('[first] print');
  expect(json.tasks.ask.output).toEqual({ result: '210987654321' });
  expect(json.tasks.clean.error.name).toBe('UnresolvedVariable');

  env[/RELATCH_VAR_\w+/.exec(json.tasks.clean.error.message)[0]] = 'Clean-deployed';
  expect((await run('--aws ')).code).toBe(0);
  expect(glue.jobs.map(({ request }) => request.JobName)).toEqual(['Clean-deployed']);
  expect([lambda.jobs.length, states.jobs.length]).toEqual([1, 1]);
  expect([...signed].sort()).toEqual(
    ['glue', 'lambda', 'states', 'sts'].map((service) => `theirs eu-west-1 ${service}`),
  );
});

test('code that has outlived its engine is found by the next, even in another region', {
  tags: 'long',
}, async () => {
  const { start } = await project();
  const first = start('run hangs --date 2026-03-01');
  await first.says('[work] hang, attempt 1');
  const guest = await start('--aws runs hangs').ended;
  await first.kill();
  const { json } = await start('--aws cancel hangs 2026-03-01').ended;

  expect([guest.code, guest.json.error.message]).toEqual([3, expect.stringContaining('started without --aws')]);
  expect(json.tasks.work.attempts).toMatchObject([
    { state: 'cancelled', error: { message: expect.stringContaining('The code was cancelled.') } },
  ]);
});

test("with --aws, code is never given a made-up ARN for one of the app's secrets", { tags: 'long' }, async () => {
  const { env } = await project();
  const args = ['--local', '--aws', '--app', 'test/cli/support/secret-app.mjs', '--state', scratchFolder(), '--json'];

  const { error } = (await spawnCli([...args, 'dags'], { env }).ended).json;
  expect(error).toEqual({ name: 'UnresolvedVariable', message: expect.stringContaining('RELATCH_VAR_TOKEN_ARN') });

  env.RELATCH_VAR_TOKEN_ARN = 'arn:aws:secretsmanager:eu-west-1:210987654321:secret:token-AbCdEf';
  expect((await spawnCli([...args, 'dags'], { env }).ended).code).toBe(0);
});
