import { describe, expect, test } from 'vitest';
import { dag, lambdaInvoke, runCode } from '../../lib/index.js';
import { AwsError, ConnectionReset } from '../../lib/local/engine.js';
import { LambdaStandIn } from '../../lib/testing/index.js';
import { worldWith } from '../support/aws.js';
import { range } from '../support/graphs.js';
import { verdictOn } from '../support/iam.js';
import { assembly, startWorld } from '../support/world.js';

const date = '2026-03-01T00:00:00Z';
const entry = new URL('./code/work.ts', import.meta.url);
const code = (id, options?) =>
  dag(id, {
    params: { does: 'return' },
    tasks: { work: runCode({ entry, input: { does: '{{ params.does }}' }, pollSeconds: 20, ...options }) },
  });
const call = lambdaInvoke({ function: 'score:live', input: { day: '{{ ds }}' }, retries: 1, pollSeconds: 60 });
const folder = assembly({
  code: { environment: { STAGE: 'test' } },
  dags: [
    code('once'),
    code('retried', { retries: 1 }),
    code('brief', { timeoutSeconds: 30 }),
    dag('call', { tasks: { work: call } }),
    dag('many', {
      tasks: Object.fromEntries(
        range(12).map((n) => [`t${n}`, n % 2 ? call : runCode({ entry, input: { does: 'return 20' } })]),
      ),
    }),
  ],
});

const printed = ({ engine }) => engine.logs.filter(({ ofTask }) => ofTask).map(({ line }) => line);
const begun = (world) => printed(world).filter((line) => line === 'began').length;
const taskOf = async (world, id, does?) => (await world.run(id, { date, params: does && { does } })).tasks.work;
const isDelivery = (each) => each.kind === 'invoke' && each.functionName === 'relatch-code';
const secondsOf = ({ startedAt, endedAt }) => (Date.parse(endedAt) - Date.parse(startedAt)) / 1000;

describe('runCode', () => {
  test('runs the file with its context and variables, and its result is the output', async () => {
    const world = await startWorld(folder);
    const { state, output, jobId } = await taskOf(world, 'once', 'return 100');

    expect(state).toBe('succeeded');
    expect(output).toEqual({
      dag: 'once',
      task: 'work',
      runId: date,
      logicalDate: date,
      attempt: 1,
      key: jobId,
      stage: 'test',
    });
    for (const [does, expected] of [
      ['list', { result: [1, '1152921504606846976'] }],
      ['map', { ids: [1, 2] }],
      ['nothing', {}],
      ['huge', { fits: 1, truncated: true }],
    ]) {
      expect((await world.run('once', { date, params: { does }, rerun: true })).tasks.work.output).toEqual(expected);
    }
  });

  test('a success does not abort the signal', async () => {
    const world = await startWorld(folder);

    expect((await taskOf(world, 'once', 'listen')).state).toBe('succeeded');
    expect(printed(world)).toEqual(['began']);
  });

  test('a throw keeps its name, message and place in the sources, and spends a retry', async () => {
    const world = await startWorld(folder);
    const { state, attempts } = await taskOf(world, 'retried', 'throwOnce');

    expect(state).toBe('succeeded');
    expect(attempts[0].error.name).toBe('BadCount');
    expect(attempts[0].error.message).toMatch(
      /^-1 files\n +at check \(test\/e2e\/code\/check.ts:4:\d+\)\n.*code\/work.ts:10:/,
    );
    expect(begun(world)).toBe(2);
  });

  test('begins once when Lambda delivers twice at once, and again after the end', async () => {
    const world = await startWorld(folder);
    world.engine.intercept = (each, forward) =>
      isDelivery(each) ? Promise.all([forward(), forward()]).then(forward) : forward();

    expect((await taskOf(world, 'retried', 'return 10')).state).toBe('succeeded');
    expect(world.engine.counters.invocations['relatch-code']).toBe(3);
    expect(begun(world)).toBe(1);
  });

  test('gives up a request that is held up, spends no retry, and its late delivery begins nothing', async () => {
    const world = await startWorld(folder);
    let held = 0;
    world.engine.intercept = (each, forward) =>
      isDelivery(each) && held++ === 0 ? each.sleep(150_000).then(forward) : forward();
    const { state, attempts, output } = await taskOf(world, 'once');

    expect([state, attempts[0].error.name, output.attempt]).toEqual(['succeeded', 'CodeNotStarted', 2]);
    expect(world.engine.counters.invocations['relatch-code']).toBe(2);
    expect(begun(world)).toBe(1);
  });

  test('a death is named, and is believed only once Lambda must have ended the code', async () => {
    const { error, attempts } = await taskOf(await startWorld(folder), 'once', 'exit');

    expect(error.name).toBe('CodeDied');
    expect(secondsOf(attempts[0])).toBeGreaterThan(900);
  });

  test('a success outlasts an outage of the table', async () => {
    const world = await startWorld(folder);
    const from = world.clock.now() + 5000;
    world.engine.intercept = ({ caller }, forward) => {
      const isDown = caller.name === 'relatch-code' && world.clock.now() > from && world.clock.now() < from + 60_000;
      if (isDown) throw new AwsError('InternalFailure', 'Down.', { status: 500 });
      return forward();
    };

    expect((await taskOf(world, 'once', 'return 10')).state).toBe('succeeded');
  });

  test.each([
    ['brief', 'TaskTimedOut', 'JobCancelled'],
    ['once', 'CodeTimedOut', 'CodeTimedOut'],
  ])(
    'in dag %s, code that is out of time is aborted, and what it then returns is no success',
    async (id, name, reason) => {
      const world = await startWorld(folder);

      expect((await taskOf(world, id, 'heed')).error.name).toBe(name);
      expect(printed(world)).toEqual(['began', `aborted by ${reason}`]);
    },
  );

  test('a cancel ends code that ignores its signal', async () => {
    const world = await startWorld(folder);
    await world.start('once', { date, params: { does: 'heed 300' } });
    await world.client.cancelRun('once', date);
    const { state, attempts } = (await world.over('once', date)).tasks.work;
    await world.seconds(400);

    expect(state).toBe('cancelled');
    expect(secondsOf(attempts[0])).toBeLessThan(30);
    expect(printed(world).join()).not.toContain('aborted');
  });

  test('the code reaches no secret, no account, and no record but the claims', async () => {
    const world = await startWorld(folder);
    const { error } = await taskOf(world, 'once', 'callAws');
    const write = world.iam
      .uses()
      .find(({ principal, action }) => /CodeRole/.test(principal) && action === 'dynamodb:PutItem');
    const context = { 'dynamodb:LeadingKeys': ['tasks#once'] };

    expect(error).toMatchObject({ name: 'NoAwsAccount', message: expect.stringContaining('--aws') });
    expect(await verdictOn(write, world.engine)).toBe('Allowed');
    expect(await verdictOn({ ...write, context }, world.engine)).toBe('ImplicitlyDenied');
    expect(await verdictOn({ ...write, action: 'dynamodb:GetItem', context }, world.engine)).toBe('ImplicitlyDenied');
  });
});

test("twelve tasks leave Relatch some of a new account's ten Lambda slots, though a call takes two", {
  tags: 'long',
}, async () => {
  const world = await worldWith(folder, LambdaStandIn, { plan: () => ({ seconds: 20 }) });
  const { intercept } = world.engine;
  let [running, most] = [0, 0];
  world.engine.intercept = (each, forward) => {
    if (!isDelivery(each)) return intercept(each, forward);
    most = Math.max(most, ++running);
    return forward().finally(() => running--);
  };

  expect((await world.run('many', { date })).state).toBe('succeeded');
  expect(most).toBe(4);
  expect(begun(world) + world.service.jobs.length).toBe(12);
});

describe('lambdaInvoke', () => {
  const withLambda = (options, disturb?) => worldWith(folder, LambdaStandIn, options, disturb);

  test('waits for the reply, which is the output, and spends no retry on a throttle', async () => {
    const world = await withLambda({ plan: () => ({ seconds: 90, reply: { score: 7 } }) });
    world.service.fault('submit', { kind: 'status', status: 429, body: { __type: 'TooManyRequestsException' } }, 2);

    expect(await taskOf(world, 'call')).toMatchObject({ state: 'succeeded', output: { score: 7 } });
    expect(world.service.jobs.map(({ request }) => request)).toEqual([
      { function: 'score:live', event: { day: '2026-03-01' } },
    ]);
  });

  test.each([
    [
      { errorType: 'KeyError', errorMessage: "'day'", stackTrace: ['  File "app.py", line 3\n'] },
      'KeyError',
      `'day'\n  File "app.py", line 3`,
    ],
    [{ errorMessage: 'id Task timed out after 3.00 seconds' }, 'CodeTimedOut', 'id Task timed out after 3.00 seconds'],
    [{ errorType: 'Runtime.OutOfMemory', errorMessage: 'signal: killed' }, 'CodeDied', 'signal: killed'],
  ])('the error %j fails each attempt', async (error, name, message) => {
    const world = await withLambda({ plan: () => ({ outcome: 'failed', error }) });

    expect((await taskOf(world, 'call')).error).toEqual({ name, message });
    expect(world.service.jobs).toHaveLength(2);
  });

  test('a call whose reply is lost is not resent, and is retried only when the function must have ended', async () => {
    let calls = 0;
    const world = await withLambda({}, (each) =>
      calls++ === 0 ? each.send().then(() => Promise.reject(new ConnectionReset())) : each.send(),
    );
    const { state, attempts } = await taskOf(world, 'call');
    const [first, second] = world.service.jobs;

    expect([state, attempts[0].error.name, calls]).toEqual(['succeeded', 'FunctionUnanswered', 2]);
    expect(second.startedAt - first.startedAt).toBeGreaterThan(900_000);
  });

  test('a missing function is named by the task and by the check, which runs nothing', async () => {
    const world = await withLambda({ functions: ['other'] });
    const checks = await world.client.checkCredentials();

    expect(checks.map(({ connector, error }) => [connector, error?.name])).toEqual([
      ['run-code', undefined],
      ['lambda-invoke', 'UnknownFunction'],
    ]);
    expect(world.service.count('submit') + begun(world)).toBe(0);
    expect((await taskOf(world, 'call')).error.name).toBe('UnknownFunction');
  });
});
