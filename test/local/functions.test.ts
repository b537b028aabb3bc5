import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { VirtualClock } from '../../lib/local/clock.js';
import { AwsError, ConnectionReset } from '../../lib/local/engine.js';
import { permissionsFor, policiesOf } from '../support/permissions.js';
import { assembly, boot, machine, machineArn, ours, QUEUE, START, WORKER, work } from './fixture/app.js';

const running = (steps: unknown[], more?: object) => ({ Main: machine('main', { Work: work(steps, more) }) });

async function vendor() {
  const seen: string[] = [];
  const server = createServer(({ url }, response) => {
    seen.push(url);
    if (url !== '/stall') setTimeout(() => response.end('hello'), 20);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, url: `http://127.0.0.1:${server.address().port}` };
}

describe('a function', () => {
  test("has its own environment and module state, and none of the process's", async () => {
    vi.stubEnv('AWS_PROFILE', 'production');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { invoke } = await boot();
    const steps = [['env', 'WHO'], ['served'], ['env', 'AWS_PROFILE'], ['env', 'AWS_ACCESS_KEY_ID']];
    await invoke([]);
    expect(await invoke(steps)).toEqual(['worker', 2, null, 'local']);
    expect(await invoke(steps, 'listener')).toEqual(['listener', 1, null, 'local']);
  });

  test('starts in a process that has promisified execFile', async () => {
    promisify(execFile);
    const { invoke } = await boot();
    expect(await invoke([['env', 'WHO']])).toEqual(['worker']);
  });

  test("reads the engine's clock, also in a file that it loads itself", async () => {
    const { invoke } = await boot();
    expect(await invoke([['now'], ['plugin'], ['sleep', 5]])).toEqual([
      [START, '2026-03-01T00:00:00.000Z'],
      ['worker', START],
      null,
    ]);
  });

  test("writes to the engine's log and not to the terminal", async () => {
    const { invoke, engine } = await boot();
    const spies = [vi.spyOn(process.stdout, 'write'), vi.spyOn(process.stderr, 'write')];
    onTestFinished(() => void vi.restoreAllMocks());
    await invoke([
      ['add', 'a'],
      ['log', 'hello'],
    ]);
    for (const spy of spies) expect(spy).not.toHaveBeenCalled();
    expect(engine.logs.map(({ line }) => JSON.parse(line).message)).toEqual(['hello']);
    expect(engine.counters.logBytes).toBe(engine.logs[0].line.length + 1);
  });

  test('makes no call after its timeout', async () => {
    const { run, clock, counted } = await boot(
      running([
        ['sleep', 31_000],
        ['add', 'a'],
      ]),
    );
    expect(await run()).toMatchObject({ error: 'Sandbox.Timedout', stopDate: new Date(START + 30_000) });
    await clock.advance(60_000);
    expect(await counted('a')).toBe(0);
  });

  test('serves a burst in which every invocation waits', async () => {
    const { start, clock, engine } = await boot(
      running([
        ['sleep', 20_000],
        ['add', 'a'],
      ]),
    );
    await Promise.all(Array.from({ length: 10 }, () => start()));
    await clock.advance(20_000);
    expect(new Set(engine.executions().map(({ output }) => output)).size).toBe(10);
  });

  test('publishes to a topic', async () => {
    const { invoke, engine } = await boot();
    await invoke([['publish', 'a & <b> + ü']]);
    expect(engine.messages).toMatchObject([{ subject: 'news', message: 'a & <b> + ü' }]);
  });

  test('is retried when invoked asynchronously, and then dead-lettered', async () => {
    const { lambda, clock, engine, counted } = await boot();
    const Payload = JSON.stringify({ steps: [['failUntil', ['a', 99]]] });
    await lambda.invoke({ FunctionName: WORKER, InvocationType: 'Event', Payload });
    await clock.advance(3_600_000);
    expect(await counted('a')).toBe(2);
    expect(engine.deadLetters).toMatchObject([{ queueArn: QUEUE, error: 'NotYet', time: START + 60_000 }]);
  });

  test('gets an answer from a slow vendor in no virtual time, and times out on a stalled one', {
    tags: 'long',
  }, async () => {
    const { url } = await vendor();
    const { run } = await boot(running([['fetch', url], ['now'], ['fetch', `${url}/stall`], ['now']]));
    const [answer, [before], failure, [after]] = (await run()).result;
    expect([answer, before, failure, after]).toEqual(['hello', START, 'TimeoutError', START + 10_000]);
  });
});

describe('the endpoint', () => {
  test('gives secrets to functions only', async () => {
    const { invoke, engine } = await boot({}, { secrets: (id) => (id === 'key' ? 'canary' : undefined) });
    expect(await invoke([['secret', 'key']])).toEqual(['canary']);
    expect(await invoke([['secret', 'other']])).toMatchObject({ errorType: 'ResourceNotFoundException' });
    await expect(new SecretsManager(engine.clientConfig).getSecretValue({ SecretId: 'key' })).rejects.toMatchObject({
      name: 'AccessDeniedException',
    });
  });

  test.each([
    [{}, 200],
    [{ origin: 'https://example.test' }, 403],
    [{ host: 'example.test' }, 403],
    [{ 'x-amz-target': 'AWSStepFunctions.DeleteStateMachine' }, 400],
  ])('answers a request with the headers %j with %i', async (more, status) => {
    const { engine } = await boot();
    const headers = { 'x-amz-target': 'AWSStepFunctions.ListStateMachines', ...more };
    const [response] = await once(request(engine.endpoint, { method: 'POST', headers }).end('{}'), 'response');
    expect(response.statusCode).toBe(status);
  });
});

describe('an interceptor', () => {
  const Retry = [{ ErrorEquals: ['Runtime.ExitError'] }];
  const twoWrites = running(
    [
      ['add', 'a'],
      ['add', 'b'],
    ],
    { Retry, End: true },
  );
  /** Applies `fault` to the first call of a kind. */
  function first(kind: string, fault) {
    let done = false;
    return (call, forward) => {
      if (done || call.kind !== kind) return forward();
      done = true;
      return fault(call, forward);
    };
  }

  test.each([
    ['kill an invocation before a call', 'aws', (call) => call.kill(), [1, 1]],
    ['kill it after the call', 'aws', (call, forward) => forward().then(call.kill), [2, 1]],
    ['lose a reply', 'aws', (_, forward) => forward().then(() => Promise.reject(new ConnectionReset())), [2, 1]],
    ['throttle a call', 'aws', () => Promise.reject(new AwsError('ThrottlingException')), [1, 1]],
    ['deliver a call after its resend', 'aws', (call, forward) => call.sleep(60_000).then(forward), [2, 1]],
    ['run an invocation twice', 'invoke', (_, forward) => Promise.race([forward(), forward()]), [2, 2]],
  ])('can %s', async (_, kind, fault, counts) => {
    const { run, clock, counted } = await boot(twoWrites, { intercept: first(kind, fault) });
    expect((await run()).status).toBe('SUCCEEDED');
    await clock.advance(60_000);
    expect([await counted('a'), await counted('b')]).toEqual(counts);
  });

  test('can deliver a vendor call after its sender gave up', async () => {
    const { url, seen } = await vendor();
    const intercept = first('fetch', (call, forward) => call.sleep(60_000).then(forward));
    const { run, clock } = await boot(running([['fetch', `${url}/late`]]), { intercept });
    expect([(await run()).result, seen]).toEqual([['TimeoutError'], []]);
    await clock.advance(60_000);
    expect(seen).toEqual(['/late']);
  });

  test.each([
    ['drop', () => {}, 0],
    ['double', (_, forward) => Promise.all([forward(), forward()]), 2],
  ])('can %s a status event', async (_, fault, deliveries) => {
    const { run, heard } = await boot(
      { Main: machine('main', { No: { Type: 'Fail' } }) },
      { intercept: first('event', fault) },
    );
    await run();
    expect(heard()).toHaveLength(deliveries);
  });

  test("can check a call against its caller's role", async () => {
    const { invoke, engine } = await boot();
    const calls = [];
    engine.intercept = (call, forward) => calls.push(call) && forward();
    await invoke([['add', 'a']]);
    const [{ action, resource }] = permissionsFor(calls[1], engine);
    expect(policiesOf(calls[1].caller.role, engine)[0].Statement).toContainEqual(
      expect.objectContaining({ Action: action, Resource: expect.arrayContaining([resource]) }),
    );
  });

  test('has its own mistakes recorded', async () => {
    const mistake = new Error('assertion failed');
    const { invoke, engine } = await boot({}, { intercept: first('aws', () => Promise.reject(mistake)) });
    await invoke([['add', 'a']]);
    expect(engine.errors.splice(0)).toEqual([mistake]);
  });
});

describe('a schedule', () => {
  const scheduled = (ScheduleExpression: string, Target = {}) => ({
    Main: machine('main', { Done: { Type: 'Succeed' } }),
    Tick: ours('AWS::Scheduler::Schedule', {
      ScheduleExpression,
      ScheduleExpressionTimezone: 'Europe/Berlin',
      FlexibleTimeWindow: { Mode: 'OFF' },
      Target: { Arn: machineArn('main'), RoleArn: 'role', Input: '"<aws.scheduler.scheduled-time>"', ...Target },
    }),
  });

  test.each([
    ['cron(30 2 * * ? *)', '2026-03-28T00:00Z', 72, ['03-28T01:30', '03-30T00:30']],
    ['cron(30 2 * * ? *)', '2026-10-24T00:00Z', 72, ['10-24T00:30', '10-25T00:30', '10-26T01:30']],
    ['cron(0/30 * * * ? *)', '2026-10-25T00:10Z', 2, ['10-25T00:30', '10-25T02:00']],
    ['cron(0 12 ? * 1 2026)', '2026-03-02T00:00Z', 168, ['03-08T11:00']],
    ['cron(0 12 L * ? *)', '2026-02-01T00:00Z', 700, ['02-28T11:00']],
    ['rate(45 minutes)', '2026-03-01T00:01Z', 1, ['03-01T00:01', '03-01T00:46']],
  ])('%s from %s fires as Scheduler does', async (expression, from, hours, ticks) => {
    const clock = new VirtualClock(Date.parse(from));
    const { engine } = await boot(scheduled(expression), { clock, schedules: () => true });
    await clock.advance(hours * 3_600_000);
    expect(engine.executions().map(({ input }) => input)).toEqual(ticks.map((tick) => `"2026-${tick}:00Z"`));
  });

  test('and all that it started end with the engine, which has printed nothing', { tags: 'long' }, async () => {
    const steps = [
      ['add', 'a'],
      ['log', 'asleep'],
      ['sleep', 600_000],
    ];
    const resources = {
      ...scheduled('rate(1 hour)'),
      Main: machine('main', { Work: work(steps) }),
      Waiter: machine('waiter', { Pause: { Type: 'Wait', Seconds: 600, End: true } }),
      WaiterTick: scheduled('rate(1 hour)', { Arn: machineArn('waiter') }).Tick,
    };
    const args = [join(import.meta.dirname, 'fixture/closer.ts'), assembly(resources)];
    const env = { ...process.env, AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: undefined };
    const ended = await promisify(execFile)(process.execPath, ['--import', 'tsx', ...args], { env, timeout: 60_000 });
    expect(ended).toEqual({ stdout: '', stderr: '' });
  });

  test('does not fire unless asked to', async () => {
    const { engine, clock } = await boot(scheduled('rate(1 minute)'));
    await clock.advance(600_000);
    expect(engine.executions()).toEqual([]);
  });

  test('retries a throttled start, and then dead-letters it', async () => {
    const target = { RetryPolicy: { MaximumRetryAttempts: 2 }, DeadLetterConfig: { Arn: QUEUE } };
    let starts = 0;
    const intercept = (call, forward) => {
      if (call.kind === 'tick') return forward();
      starts++;
      throw new AwsError('ThrottlingException');
    };
    const { engine, clock } = await boot(scheduled('rate(1 day)', target), { schedules: () => true, intercept });
    await clock.advance(600_000);
    expect([starts, engine.deadLetters]).toMatchObject([3, [{ queueArn: QUEUE, error: 'ThrottlingException' }]]);
  });
});
