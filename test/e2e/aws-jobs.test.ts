import { describe, expect, test } from 'vitest';
import { dag, ecsTask, glueJob } from '../../lib/index.js';
import { ConnectionReset } from '../../lib/local/engine.js';
import { EcsStandIn, GlueStandIn } from '../../lib/testing/index.js';
import { worldWith } from '../support/aws.js';
import { assembly, startWorld } from '../support/world.js';

const date = '2026-03-01T00:00:00Z';
const container = { cluster: 'data', taskDefinition: 'dbt', subnets: ['subnet-1'], pollSeconds: 120 };
const build = { command: ['dbt', 'build', '{{ ds }}', 4], environment: { FULL: true }, container: 'dbt' };
const folder = assembly({
  dags: [
    dag('ecs', { tasks: { work: ecsTask({ ...container, ...build }) } }),
    dag('ecs-retried', { tasks: { work: ecsTask({ ...container, retries: 1 }) } }),
    dag('glue', {
      tasks: { work: glueJob({ name: 'clean', arguments: { day: '{{ ds }}', '--n': 2 }, pollSeconds: 20 }) },
    }),
  ],
});
const taskOf = async (world, id) => (await world.run(id, { date })).tasks.work;

test.each(['ecs', 'glue'])('without an account, %s fails at once and names the flag', async (id) => {
  const { error, attempts } = await taskOf(await startWorld(folder), id);

  expect(error).toEqual({ name: 'NoAwsAccount', message: expect.stringContaining('relatch --local --aws') });
  expect(attempts).toEqual([]);
});

describe('ecsTask', () => {
  const definitions = { dbt: [{ name: 'proxy' }, { name: 'dbt' }] };
  const withEcs = (options?, disturb?) => worldWith(folder, EcsStandIn, options, disturb);

  test('sends its command to the named container of one revision', async () => {
    const world = await withEcs({ definitions });
    const { state, output, url, jobId } = await taskOf(world, 'ecs');

    expect({ state, output }).toEqual({ state: 'succeeded', output: { exitCode: 0 } });
    expect(url).toContain(`/ecs/v2/clusters/data/tasks/${jobId.split('/')[2]}`);
    expect(world.service.jobs[0].request).toMatchObject({
      launchType: 'FARGATE',
      taskDefinition: expect.stringMatching(/task-definition\/dbt:1$/),
      networkConfiguration: { awsvpcConfiguration: { subnets: ['subnet-1'] } },
      overrides: {
        containerOverrides: [
          { name: 'dbt', command: ['dbt', 'build', '2026-03-01', '4'], environment: [{ name: 'FULL', value: 'true' }] },
        ],
      },
    });
    expect((await taskOf(world, 'ecs-retried')).error.message).toContain('proxy or dbt');
  });

  test('nothing but a clean exit is a success', async () => {
    const world = await withEcs({ definitions });
    for (const [plan, words] of [
      [{ exitCode: 2 }, /dbt exited with code 2.*EssentialContainerExited/],
      [{ exitCode: 0, stopCode: 'SpotInterruption' }, /exited with code 0.*SpotInterruption/],
      [{ exitCode: 143, otherExitCodes: { proxy: 1 } }, /proxy exited with code 1/],
      [{ exitCode: 0, otherExitCodes: { proxy: 137 }, outOfMemory: 'proxy' }, /proxy exited.*OutOfMemory/],
      [{ exitCode: null, stopCode: 'TaskFailedToStart', stoppedReason: 'CannotPull' }, /no exit code.*CannotPull/],
    ]) {
      world.service.plan = () => plan;
      expect((await taskOf(world, 'ecs')).error).toEqual({ name: 'JobFailed', message: expect.stringMatching(words) });
    }
  });

  test("a sidecar's exit code does not undo the named container's success", async () => {
    const world = await withEcs({ definitions, plan: () => ({ exitCode: 0, otherExitCodes: { proxy: 2 } }) });

    expect(await taskOf(world, 'ecs')).toMatchObject({ state: 'succeeded', attempts: [{ number: 1 }] });
  });

  test('waits out throttling and quotas, with no retry to spend, and fails for any other refusal', async () => {
    const world = await withEcs();
    const refuse = (__type, message) =>
      world.service.fault('submit', { kind: 'status', status: 400, body: { __type, message } });
    refuse('InvalidParameterException', 'Error retrieving security group information: Request limit exceeded.');
    refuse('InvalidParameterException', 'Tasks provisioning capacity limit exceeded.');
    refuse('ClientException', "You've reached the limit on the number of tasks you can run concurrently");
    expect(await taskOf(world, 'ecs')).toMatchObject({ state: 'succeeded', attempts: [{ number: 1 }] });
    expect(world.service.count('submit')).toBe(4);

    refuse('InvalidParameterException', 'The specified capacity provider is not associated with the cluster.');
    expect((await world.run('ecs', { date, rerun: true })).tasks.work.error.name).toBe('JobRejected');
  });

  test('a task that gets an id and then no room is tried again, with no retry to spend', async () => {
    const stoppedReason = 'Rate limit exceeded while preparing network interface to be attached to instance';
    const plans = [{ exitCode: null, stopCode: 'TaskFailedToStart', stoppedReason }];
    const world = await withEcs({ plan: () => plans.shift() ?? {} });
    const { state, attempts } = await taskOf(world, 'ecs');

    expect([state, attempts[0].error.name]).toEqual(['succeeded', 'NoCapacity']);
  });

  test('waits for capacity with new tokens, and fails for any other of the `failures` on a 200', async () => {
    const world = await withEcs();
    world.service.failure = 'Capacity is unavailable at this time.';
    await world.start('ecs', { date });
    await world.seconds(5);
    world.service.failure = undefined;
    expect((await world.over('ecs', date)).tasks.work).toMatchObject({ state: 'succeeded', attempts: [{ number: 1 }] });

    world.service.failure = 'ATTRIBUTE';
    expect((await taskOf(world, 'ecs-retried')).error).toMatchObject({ name: 'JobRejected' });
    expect(world.service.jobs).toHaveLength(1);
  });

  test.each([
    ['its id was stored', false],
    ['the reply was lost, and its token has expired', true],
  ])('a task that ECS has forgotten is neither run again nor green, when %s', async (_, losesReply) => {
    const world = await withEcs({ plan: () => ({ seconds: 10 }) }, (call) =>
      losesReply && call.url.pathname === '/RunTask'
        ? call.send().then(() => Promise.reject(new ConnectionReset()))
        : call.send(),
    );
    const execution = await world.start('ecs-retried', { date });
    const { intercept } = world.engine;
    world.engine.intercept = (call, forward) => (call.kind === 'event' ? undefined : intercept(call, forward));
    world.crash(execution);
    await world.seconds(2 * 3600);

    expect((await taskOf(world, 'ecs-retried')).error.name).toBe('OutcomeUnknown');
    expect([world.service.jobs.length, world.service.count('submit')]).toEqual([1, 1]);
  });
});

describe('glueJob', () => {
  const withGlue = (options?) => worldWith(folder, GlueStandIn, options);
  const ours = ({ service }) => service.jobs.filter(({ startedBy }) => startedBy === 'client');

  test("finds its run by the marker, past a page of other people's", async () => {
    const world = await withGlue({ maxConcurrentRuns: 500, lagSeconds: 5 });
    world.service.fault('submit', { kind: 'drop' });
    await world.start('glue', { date });
    for (let other = 0; other < 201; other++) world.service.startOther('clean');
    const { state, decision, jobId } = (await world.over('glue', date)).tasks.work;

    expect([state, decision]).toEqual(['succeeded', 'adopted']);
    expect(ours(world)).toMatchObject([{ id: jobId, request: { Arguments: { '--day': '2026-03-01', '--n': '2' } } }]);
  });

  test.each(['refused', 'failed'])(
    'waits, with no retry to spend, when a run over the limit is %s',
    async (overLimit) => {
      const world = await withGlue({ overLimit });
      world.service.startOther('clean', { seconds: 30 });

      expect((await taskOf(world, 'glue')).state).toBe('succeeded');
      expect(ours(world).filter(({ state }) => state === 'succeeded')).toHaveLength(1);
    },
  );

  test("follows Glue's own retries to the last, and a cancel stops the one that runs", { tags: 'long' }, async () => {
    const plan = ({ Attempt }) => ({ seconds: 25, outcome: Attempt < 2 ? 'failed' : 'succeeded' });
    const world = await withGlue({ maxRetries: 2, plan });
    expect(await taskOf(world, 'glue')).toMatchObject({
      state: 'succeeded',
      url: expect.stringContaining('_attempt_2'),
    });

    await world.start('glue', { date, rerun: true });
    await world.seconds(30);
    // Between a failure and its retry, there is no run to stop yet.
    await world.client.cancelRun('glue', date);
    expect((await world.over('glue', date)).state).toBe('cancelled');
    await world.seconds(300);
    expect(world.service.jobs.slice(3).map(({ state }) => state)).toEqual(['failed', 'cancelled']);
  });

  test('the check names a job that is missing, and starts none', async () => {
    const world = await withGlue({ jobNames: ['other'] });
    const checks = await world.client.checkCredentials();

    expect(checks.find(({ connector }) => connector === 'glue').error.name).toBe('UnknownJob');
    expect(world.service.count('submit')).toBe(0);
  });
});
