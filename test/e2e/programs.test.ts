import { describe, expect, onTestFinished, test } from 'vitest';
import { dag, dbtCore, runContainer, runPython, runShell } from '../../lib/index.js';
import { AwsError } from '../../lib/local/engine.js';
import { EcsStandIn } from '../../lib/testing/index.js';
import { askStandIn } from '../../lib/testing/vendor-calls.js';
import { rawTable } from '../support/items.js';
import { assembly, startWorld } from '../support/world.js';

// Relatch's side of the tasks that have a launcher. test/python runs the launcher itself.

const date = '2026-03-01T00:00:00Z';
const project = new URL('../faults/vendors/programs-project/', import.meta.url);
const entry = new URL('work.py', project);
const one = (id, work, more?) => dag(id, { tasks: { work }, ...more });
const pair = (id, runOn) =>
  dag(id, {
    tasks: {
      make: runPython({ entry, runOn }),
      work: runPython({ entry, runOn, input: { all: '{{ tasks.make.output.ids | native }}' }, after: ['make'] }),
    },
  });
const folder = assembly({
  dags: [
    one('python', runPython({ entry, input: { day: '{{ ds }}' }, retries: 1, memoryGb: 9 }), {
      params: { region: 'emea' },
      timeZone: 'Asia/Tokyo',
    }),
    one('secret', runPython({ entry, runOn: 'lambda', secrets: { TOKEN: 'vendor.token' } })),
    one(
      'dbt',
      dbtCore({
        project,
        select: ['tag:daily', '{{ params.more }}'],
        vars: { day: '{{ ds }}' },
        fullRefresh: true,
        retries: 2,
      }),
      { params: { more: 'orders+' } },
    ),
    one('shell', runShell({ command: 'true', timeoutSeconds: 3600 })),
    one('container', runContainer({ image: 'work', command: ['load', '{{ ds }}'], environment: { N: 1 } })),
    pair('large', 'fargate'),
    pair('largeOnLambda', 'lambda'),
  ],
});

/** `answer` gives each attempt's end. `launches` is what the launchers were asked. */
async function worldPlaying(answer = (_launch) => ({ state: 'succeeded', output: {} })) {
  const launches = [];
  const play = async ({ launch }) => {
    launches.push(launch);
    return answer(launch);
  };
  const world = await startWorld(folder, { play });
  return { ...world, launches, work: async (id, input?) => (await world.run(id, { date, ...input })).tasks.work };
}

test('a function gets its input and its context, in a task of the size that it needs', async () => {
  const world = await worldPlaying();
  const overrides = [];
  world.engine.intercept = (call, forward) => {
    if (call.action === 'RunTask') overrides.push(JSON.parse(call.body).overrides);
    return forward();
  };

  expect((await world.work('python')).state).toBe('succeeded');
  expect(world.launches).toMatchObject([
    {
      entry: 'work.py',
      function: 'main',
      input: { day: '2026-03-01' },
      context: {
        dag: 'python',
        task: 'work',
        run_id: date,
        ds: '2026-03-01',
        logical_date: date,
        params: { region: 'emea' },
        attempt: 1,
      },
    },
  ]);
  expect(overrides).toMatchObject([{ cpu: '2048', memory: '9216' }]);
});

test.each(['large', 'largeOnLambda'])(
  '%s: an output of megabytes reaches the next task whole, in items that DynamoDB takes',
  async (id) => {
    const ids = Array.from({ length: 30_000 }, () => crypto.randomUUID());
    const world = await worldPlaying(({ input }) => ({
      state: 'succeeded',
      output: input.all ? { got: input.all.length } : { count: ids.length, ids },
    }));

    const { tasks } = await world.run(id, { date });

    expect(world.launches[1].input.all).toEqual(ids);
    expect(tasks.make.output).toEqual({ count: 30_000, ids });
    expect(tasks.work.output).toEqual({ got: 30_000 });
    for (const { data } of await rawTable(world.engine).items()) expect(data.length).toBeLessThan(350_000);
  },
);

test('a secret for Lambda is in neither the invocation nor the table, and one that is missing begins nothing', async () => {
  const world = await worldPlaying();
  const payloads = [];
  world.engine.intercept = (call, forward) => {
    payloads.push(call.payload, call.event);
    return forward();
  };
  expect((await world.work('secret')).error.name).toBe('CredentialsMissing');
  world.credentials.vendor = { user: 'me' };
  expect((await world.work('secret')).error.message).toContain('has no field "token"');
  expect(world.launches).toEqual([]);

  world.credentials.vendor = { token: 'canary-token' };
  expect((await world.work('secret')).state).toBe('succeeded');
  const seen = JSON.stringify([payloads, await rawTable(world.engine).items(), world.engine.logs]);
  expect(seen).toContain('"share"');
  expect(seen).not.toContain('canary-token');
  const { share } = payloads.find((payload) => payload?.share);
  expect(Buffer.from(share, 'base64').toString()).not.toContain('canary');
});

describe('dbtCore', () => {
  const node = (unique_id, status, message = null) => ({ unique_id, status, message });

  test('passes its options as words, and names the models that failed', async () => {
    const results = [
      node('model.a', 'success'),
      node('model.b', 'error', 'no such column'),
      node('model.c', 'skipped'),
    ];
    const error = { name: 'CommandFailed', message: 'dbt exited with code 1.' };
    const world = await worldPlaying(() => ({ state: 'failed', error, output: { results } }));

    const { output, error: shown } = await world.work('dbt', { params: { more: "a'; b" } });

    expect(world.launches[0].args).toEqual([
      'build',
      '--select',
      'tag:daily',
      "a'; b",
      '--vars={"day":"2026-03-01"}',
      '--full-refresh',
    ]);
    expect(output).toEqual({
      counts: { success: 1, error: 1, skipped: 1, pass: 0, fail: 0, warn: 0 },
      failedModels: ['model.b'],
    });
    expect(shown.message).toContain('model.b: no such column');
  });

  test('fails, with no retry, for a selection that matches nothing', async () => {
    const world = await worldPlaying(() => ({ state: 'succeeded', output: { results: [] } }));
    expect(await world.work('dbt')).toMatchObject({ state: 'failed', error: { name: 'NothingSelected' } });
    expect(world.launches).toHaveLength(1);
  });

  test.each(['', ' ', '--full-refresh'])('begins nothing for a selection that comes to %j', async (more) => {
    const world = await worldPlaying();
    expect((await world.work('dbt', { params: { more } })).error.name).toBe('InvalidOptions');
    expect(world.launches).toEqual([]);
  });
});

test('a container gets its command and its variables', async () => {
  const world = await worldPlaying();
  expect(await world.work('container')).toMatchObject({ state: 'succeeded', output: { exitCode: 0 } });
  expect(world.launches).toMatchObject([{ image: 'work', command: ['load', '2026-03-01'], environment: { N: '1' } }]);
});

describe('on a stand-in for Fargate', () => {
  /** Its tasks run no launcher. `launcher` stores what one would have, for the latest task. */
  async function worldOnEcs(plan) {
    const world = await worldPlaying();
    const ecs = await EcsStandIn.start({ now: () => world.clock.now(), plan });
    onTestFinished(() => ecs.close());
    const isAboutTasks = (call) => call.service === 'ecs' && call.action !== 'DescribeTaskDefinition';
    world.engine.intercept = (call, forward) => (isAboutTasks(call) ? askStandIn(ecs, call, world.clock) : forward());
    const launcher = (claim) => {
      const pk = `code#${ecs.jobs.at(-1).request.clientToken}`;
      return rawTable(world.engine).put([
        { pk, sk: 'claim', version: 3, rev: 'r', data: JSON.stringify({ claimedAt: 0, ...claim }) },
      ]);
    };
    return { ...world, ecs, launcher, ended: async (id) => (await world.over(id, date)).tasks.work };
  }

  test.each(['in failures', 'as an exception'])(
    'the quota of vCPUs, told %s, is waited for and spends no retry',
    async (how) => {
      const world = await worldOnEcs(() => ({ seconds: 60 }));
      const reason = "You've reached the limit on the number of vCPUs you can run concurrently";
      const answering = world.engine.intercept;
      const refusal = () => Response.json({ __type: 'ClientException', message: reason }, { status: 400 });
      if (how === 'in failures') world.ecs.failure = reason;
      else
        world.engine.intercept = (call, forward) => (call.action === 'RunTask' ? refusal() : answering(call, forward));
      await world.start('shell', { date });
      await world.seconds(1200);
      expect((await world.client.run('shell', date)).tasks.work).toMatchObject({
        state: 'running',
        attempts: [],
        waitingOn: { name: 'NoCapacity' },
      });

      world.ecs.failure = undefined;
      world.engine.intercept = answering;
      await world.clock.runUntil(() => world.ecs.jobs.length > 0);
      await world.launcher({ end: { state: 'succeeded', output: { exitCode: 0 } } });
      expect(await world.ended('shell')).toMatchObject({ state: 'succeeded', attempts: [{ number: 1 }] });
    },
  );

  test('a result outlasts the hour for which ECS shows its task', async () => {
    const world = await worldOnEcs(() => ({ seconds: 600 }));
    world.crash(await world.start('python', { date }));
    const answering = world.engine.intercept;
    world.engine.intercept = (call, forward) => {
      if (call.kind === 'event') return undefined;
      return answering(call, forward);
    };
    await world.launcher({ end: { state: 'succeeded', output: { rows: 7 } } });
    world.ecs.forget(world.ecs.jobs[0].id);

    expect(await world.work('python')).toMatchObject({ state: 'succeeded', output: { rows: 7 } });
    expect(world.ecs.jobs).toHaveLength(1);
  });

  test.each([
    ['never claimed the attempt', undefined, {}, 'CodeNotStarted'],
    ['claimed it and died', {}, {}, 'CodeDied'],
    ['ran out of memory', {}, { exitCode: 137, outOfMemory: 'code' }, 'OutOfMemory'],
  ])('a task whose launcher %s is told apart', async (_, claim, container, name) => {
    const world = await worldOnEcs(() => ({ seconds: 60, outcome: 'failed', ...container }));
    await world.start('shell', { date });
    if (claim) await world.launcher(claim);
    expect((await world.ended('shell')).error.name).toBe(name);
  });

  test('a send whose fate ECS has forgotten is settled by the claim, and the code still begins once', async () => {
    const world = await worldOnEcs(() => ({ seconds: 60 }));
    const answering = world.engine.intercept;
    let sends = 0;
    world.engine.intercept = async (call, forward) => {
      if (call.action === 'RunTask' && sends++ === 0) await answering(call, forward);
      if (call.service === 'ecs' && sends > 0) throw new AwsError('ServerException', 'Down.', { status: 500 });
      return answering(call, forward);
    };
    await world.start('python', { date });
    await world.launcher({ end: { state: 'succeeded', output: { rows: 7 } } });
    await world.seconds(55 * 60);
    world.ecs.forget(world.ecs.jobs[0].id);
    world.engine.intercept = answering;

    expect(await world.ended('python')).toMatchObject({ state: 'succeeded', output: { rows: 7 } });
    expect(world.ecs.jobs).toHaveLength(1);
  });
});

test.each(['DescribeTaskDefinition', 'RunTask'])(
  'a task definition that a deployment is replacing at %s is waited for',
  async (from) => {
    const world = await worldPlaying();
    let goneUntil: number | undefined;
    world.engine.intercept = (call, forward) => {
      if (call.action === from) goneUntil ??= world.clock.now() + 90_000;
      if (call.service !== 'ecs' || !(world.clock.now() < goneUntil)) return forward();
      throw new AwsError('ClientException', 'Unable to describe task definition.');
    };

    expect(await world.work('shell')).toMatchObject({ state: 'succeeded', attempts: [{ number: 1 }] });
    expect(world.clock.now()).toBeGreaterThan(goneUntil);
  },
);
