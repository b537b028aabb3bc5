import { describe, expect, test } from 'vitest';
import { airbyteSync, dag } from '../../lib/index.js';
import { problem } from '../../lib/testing/airbyte/wire.js';
import { inOrder, sharedWorld } from '../connectors/shared-world.js';
import { CONNECTION, each } from '../support/world.js';

const UNKNOWN = '00000000-0000-4000-8000-000000000001';
const DISABLED = '00000000-0000-4000-8000-000000000002';
const TIMEOUT = 8;
const sync = (options = {}) => airbyteSync({ connectionId: CONNECTION, pollSeconds: 20, ...options });
const single = (id, options?) => dag(id, { tasks: { load: sync(options) } });

/** For each task: its options, its secret, and the error that it should get. */
const MISTAKES = {
  missing: [{}, undefined, 'CredentialsMissing', /relatch\/credentials\/missing.*RELATCH_CREDENTIALS_MISSING/],
  notJson: [{}, () => '{"token": hunter2hunter2}', 'InvalidCredentials', /not JSON/],
  lastComma: [{}, () => '{"token": "hunter2hunter2",}', 'InvalidCredentials', /no comma after the last value/],
  halfGiven: [{}, ({ url }) => ({ url, clientSecret: 'hunter2hunter2' }), 'InvalidCredentials', /give both clientId/],
  wrongSecret: [{}, (good) => ({ ...good, clientSecret: 'hunter2hunter2' }), 'CredentialsRefused', /Check clientId/],
  wrongPath: [{}, (good) => ({ ...good, url: `${world.airbyte.url}/ui/v1` }), 'WrongUrl', /Check the url/],
  unknown: [{ connectionId: UNKNOWN, credentials: 'airbyte' }, undefined, 'UnknownConnection', /Check connectionId/],
  disabled: [{ connectionId: DISABLED, credentials: 'airbyte' }, undefined, 'ConnectionDisabled', /Enable it/],
};

const world = sharedWorld({
  dags: [
    ...['wait', 'attach', 'fail'].map((ifRunning) =>
      single(ifRunning, { ifRunning, timeoutSeconds: TIMEOUT, pollSeconds: 4 }),
    ),
    single('plain', { minRows: 10, retries: 1 }),
    single('rotating', { credentials: 'rotating' }),
    dag('pair', { tasks: { a: sync({ ifRunning: 'attach' }), b: sync({ ifRunning: 'fail' }) } }),
    dag('mistakes', {
      defaults: { retries: 3 },
      tasks: Object.fromEntries(
        Object.entries(MISTAKES).map(([id, [options]]) => [id, sync({ credentials: id, ...options })]),
      ),
    }),
  ],
});

const ledger = () => world.jobsOf('airbyte').map(({ startedBy, state }) => `${startedBy} ${state}`);
const isSubmit = (call) => call.kind === 'fetch' && call.method === 'POST' && call.url.endsWith('/jobs');

function beforeSubmit(act) {
  world.engine.intercept = (call, forward) => {
    if (isSubmit(call)) {
      world.engine.intercept = undefined;
      act();
    }
    return forward();
  };
}

describe.each(
  Object.entries({
    'that the listing shows': () => world.airbyte.startOther(CONNECTION, { seconds: 3 }),
    'met as 409 try-again-later': () => beforeSubmit(() => world.airbyte.startOther(CONNECTION, { seconds: 3 })),
    'met as a 200 with that job': () => {
      const { id } = world.airbyte.startOther(CONNECTION, { seconds: 3, pendingSeconds: 2 });
      world.airbyte.reportStatus(id, 'failed');
      beforeSubmit(() => world.airbyte.reportStatus(id));
    },
  }),
)("someone else's sync %s", (_, arrange) => {
  test.each([
    ['wait', { state: 'succeeded', decision: 'submitted' }, ['other succeeded', 'client succeeded']],
    ['attach', { state: 'succeeded', decision: 'attached', output: { rowsSynced: 100 } }, ['other succeeded']],
    ['fail', { state: 'failed', jobId: null, error: { name: 'ConnectionBusy' } }, ['other running']],
  ])('is handled as ifRunning %s says', async (ifRunning, expected, jobs) => {
    arrange();
    expect((await world.complete(ifRunning)).load).toMatchObject(expected);
    expect(ledger()).toEqual(jobs);
  });
});

describe('a busy connection', () => {
  test.each([
    ['wait', 'sync'],
    ['attach', 'reset'],
  ])('ends the wait at the timeout under %s, and the %s goes on', async (ifRunning, jobType) => {
    world.airbyte.startOther(CONNECTION, { seconds: Infinity }, jobType);
    await world.begin(ifRunning);
    expect((await world.client.run(ifRunning, world.date)).tasks.load.waitingOn.name).toBe('ConnectionBusy');

    expect((await world.tasks(ifRunning)).load.error.name).toBe('ConnectionBusy');
    expect(world.elapsedSeconds()).toBe(TIMEOUT);
    expect(ledger()).toEqual(['other running']);
  });

  test.each([
    ['wait', TIMEOUT],
    ['attach', TIMEOUT],
    ['fail', 1],
  ])('that shows no job fails the task under %s after %i s', async (ifRunning, seconds) => {
    const busy = problem(409, 'try-again-later', `A sync is already running for: ${CONNECTION}`);
    world.airbyte.fault('submit', { kind: 'status', ...busy }, Infinity);

    expect((await world.complete(ifRunning)).load.error.name).toBe('ConnectionBusy');
    expect(world.elapsedSeconds()).toBe(seconds);
  });

  test('is shared in turns by two tasks, which neither attach to nor fail on each other', async () => {
    world.airbyte.plan = () => ({ seconds: 4, pendingSeconds: 2 });
    world.airbyte.fault('submit', { kind: 'drop' });

    const tasks = await world.complete('pair');

    expect(each({ tasks }, 'state')).toEqual({ a: 'succeeded', b: 'succeeded' });
    expect([tasks.a.decision, tasks.b.decision].sort()).toEqual(['adopted', 'submitted']);
    expect([tasks.a.jobId, tasks.b.jobId].sort()).toEqual(
      world
        .jobsOf('airbyte')
        .map(({ id }) => id)
        .sort(),
    );
  });
});

describe('409 state-conflict', () => {
  test.each(['wait', 'attach', 'fail'])('leads to the late job under %s, with no second submit', async (ifRunning) => {
    world.airbyte.plan = () => ({ appearsAfterSeconds: 3 });

    expect((await world.complete(ifRunning)).load).toMatchObject({ state: 'succeeded', decision: 'adopted' });
    expect(world.requestsOf('airbyte', 'submit')).toHaveLength(1);
  });

  test('that never yields a job fails the task after about an hour', { tags: 'long' }, async () => {
    world.airbyte.plan = () => ({ appearsAfterSeconds: Infinity });

    expect((await world.complete('plain')).load.error.message).toMatch(/409.*Could not fulfill request/);
    expect(world.elapsedSeconds()).toBeLessThan(3900);
    expect(ledger()).toEqual([]);
  });

  test('from a connection that has just been disabled fails the task at once', async () => {
    beforeSubmit(() => world.airbyte.setConnection(CONNECTION, 'inactive'));
    const { load } = await world.complete('plain');
    world.airbyte.setConnection(CONNECTION, 'active');

    expect(load.error.name).toBe('ConnectionDisabled');
    expect(world.elapsedSeconds()).toBe(0);
  });
});

describe('a cancel', () => {
  test.each([
    ['a stop', (execution) => world.stop(execution), { state: 'cancelled' }],
    ['a timeout', () => {}, { state: 'failed', error: { name: 'TaskTimedOut' } }],
  ])('never reaches an attached job after %s', async (_, end, expected) => {
    world.airbyte.startOther(CONNECTION);
    await end(await world.begin('attach'));

    expect((await world.tasks('attach')).load).toMatchObject(expected);
    expect(ledger()).toEqual(['other running']);
  });

  test('spares a newer sync when the task has yet to see that its own job is over', async () => {
    world.airbyte.plan = () => ({ seconds: 1, outcome: 'failed' });
    const execution = await world.begin('plain');
    await world.seconds(2);
    world.airbyte.startOther(CONNECTION);
    await world.stop(execution);
    await world.tasks('plain');

    expect(ledger()).toEqual(['client failed', 'other running']);
  });

  test('whose reply was lost is not repeated on a newer sync', async () => {
    world.airbyte.plan = () => ({ seconds: Infinity });
    world.airbyte.fault('cancel', { kind: 'drop' });
    await world.stop(await world.begin('plain'));
    world.airbyte.startOther(CONNECTION);

    expect((await world.tasks('plain')).load.state).toBe('cancelled');
    expect(ledger()).toEqual(['client cancelled', 'other running']);
  });
});

test.each([
  [10, { state: 'succeeded', decision: 'resubmitted', error: null }],
  [9, { state: 'failed', error: { name: 'TooFewRows' } }],
])('a sync under minRows spends a retry, and a second of %i rows decides the task', async (rows, expected) => {
  world.airbyte.plan = inOrder({ rows: 3 }, { rows });

  const { load } = await world.complete('plain');

  expect(load).toMatchObject({ ...expected, output: { rowsSynced: rows, bytesSynced: 4096 } });
  expect(load.attempts).toMatchObject([{ state: 'failed', error: { name: 'TooFewRows' } }, { jobId: load.jobId }]);
  expect(load.url).toContain(`/connections/${CONNECTION}/timeline?jobId=${load.jobId}&openLogs=true`);
});

test('a healthy sync outlives expired tokens and an outage of each endpoint', async () => {
  world.airbyte.plan = () => ({ seconds: 100 });
  for (const operation of ['connection', 'find', 'status']) {
    world.airbyte.fault(operation, { kind: 'html', status: 502 });
    world.airbyte.fault(operation, { kind: 'html' });
  }
  await world.begin('plain');
  await world.seconds(30);
  world.airbyte.expireTokens();
  const outages = [
    { kind: 'status', status: 429 },
    { kind: 'status', status: 401 },
    { kind: 'html' },
    { kind: 'reset' },
  ];
  const faults = outages.map((fault) => world.airbyte.fault('token', fault));

  const { load } = await world.tasks('plain');

  expect(faults.map(({ hits }) => hits)).toEqual([1, 1, 1, 1]);
  expect(load).toMatchObject({ state: 'succeeded', attempts: [{ decision: 'submitted' }] });
  expect(ledger()).toEqual(['client succeeded']);
});

describe('credentials', () => {
  function makeMistakes() {
    world.airbyte.setConnection(UNKNOWN, 'unknown');
    world.airbyte.setConnection(DISABLED, 'inactive');
    for (const [name, [, secretFrom]] of Object.entries(MISTAKES)) {
      const secret = secretFrom?.(world.credentials.airbyte);
      world.secrets[name] = typeof secret === 'string' ? secret : JSON.stringify(secret);
    }
  }
  const explaining = (id) => ({ name: MISTAKES[id][2], message: expect.stringMatching(MISTAKES[id][3]) });
  const rotate = (change) => {
    world.secrets.rotating = JSON.stringify({ ...world.credentials.airbyte, ...change });
  };

  test('and connections that are wrong fail within half a minute, with the fix and without the secret', async () => {
    makeMistakes();

    const tasks = await world.complete('mistakes');

    expect(each({ tasks }, 'error')).toEqual(
      Object.fromEntries(Object.keys(MISTAKES).map((id) => [id, explaining(id)])),
    );
    expect(world.elapsedSeconds()).toBeLessThan(30);
    expect(ledger()).toEqual([]);
    const { logs, messages } = world.engine;
    expect(JSON.stringify([tasks, logs, messages, world.engine.executions()])).not.toMatch(/hunter2|airbyte-secret/);
  });

  test('check explains each of those failures, and starts no job', async () => {
    makeMistakes();
    rotate({});

    const checks = await world.client.checkCredentials();

    expect(Object.fromEntries(checks.map(({ credentials, error }) => [credentials, error]))).toEqual({
      ...Object.fromEntries(
        Object.keys(MISTAKES)
          .filter((id) => !MISTAKES[id][0].credentials)
          .map((id) => [id, explaining(id)]),
      ),
      airbyte: { name: 'UnknownConnection', message: expect.stringMatching(`${UNKNOWN}.*${DISABLED} is inactive`) },
      rotating: null,
    });
    expect(ledger()).toEqual([]);
  });

  test('check reads a corrected secret at once', async () => {
    const check = async () => (await world.client.checkCredentials()).find((each) => each.credentials === 'rotating');
    rotate({ clientSecret: 'wrong' });
    expect((await check()).error?.name).toBe('CredentialsRefused');
    rotate({});
    expect((await check()).error).toBeNull();
  });

  test.each(['clientSecret', 'url'])('with a corrected %s work at the next start', async (key) => {
    rotate({ [key]: `${world.airbyte.url}/wrong/v1` });
    await world.seconds(301);
    expect((await world.complete('rotating')).load.state).toBe('failed');
    rotate({});
    expect((await world.complete('rotating')).load.state).toBe('succeeded');
  });

  test('that are refused mid-job keep the job until they are rotated', async () => {
    world.airbyte.plan = () => ({ seconds: 60 });
    rotate({});
    await world.begin('rotating');
    rotate({ clientSecret: 'revoked' });
    world.airbyte.expireTokens();
    world.airbyte.fault('token', { kind: 'status', status: 401 });
    await world.seconds(30);
    expect((await world.client.run('rotating', world.date)).tasks.load.waitingOn.name).toBe('CredentialsRefused');
    rotate({});

    expect((await world.tasks('rotating')).load.state).toBe('succeeded');
    expect(world.elapsedSeconds()).toBeLessThan(90);
    expect(ledger()).toEqual(['client succeeded']);
  });
});

test.each([false, true])('a sync that Airbyte turns into a refresh is the only job (reply lost: %s)', async (lost) => {
  world.airbyte.queueRefresh(CONNECTION);
  world.airbyte.plan = () => ({ seconds: 30 });
  if (lost) world.airbyte.fault('submit', { kind: 'drop' });

  const { load } = await world.complete('plain');

  expect(load.state).toBe('succeeded');
  expect(world.jobsOf('airbyte')).toMatchObject([{ id: load.jobId, request: { jobType: 'refresh' } }]);
});
