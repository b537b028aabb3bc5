import { describe, expect, it } from 'vitest';
import { airbyteConnector } from '../../lib/connectors/airbyte/connector.js';
import { AirbyteStandIn } from '../../lib/testing/airbyte/stand-in.js';
import { attemptOf, attemptsAt, OUTAGES, startStandIn, thrownBy } from './harness.js';

const connectionId = '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10';
const endless = { plan: () => ({ seconds: Infinity }) };

async function setUp(standIn = {}, options = {}, secret = {}) {
  const { vendor, clock } = await startStandIn(AirbyteStandIn, standIn);
  const task = attemptOf(airbyteConnector, { connectionId, ...options }, { ...vendor.credentials, ...secret }, clock);
  return { vendor, clock, task };
}

describe('a sync', () => {
  it.each(['client', 'basic', 'token', 'none'])('runs with %s sign-in, at one request a poll', async (auth) => {
    const plan = () => ({ seconds: 60, rows: 7, bytes: 99 });
    const { vendor, clock, task } = await setUp({ auth, plan, firstJobId: 2n ** 53n + 1n });
    await task.prepare();
    const { job } = await task.submit();
    expect(job).toEqual({ id: '9007199254740993', url: expect.stringContaining(`/connections/${connectionId}/`) });
    const before = vendor.count();
    expect(await task.status(job.id)).toEqual({ state: 'active' });
    clock.advance(60);
    expect(await task.status(job.id)).toEqual({
      state: 'succeeded',
      endedAt: vendor.job(job.id).endedAt,
      output: { rowsSynced: 7, bytesSynced: 99 },
    });
    expect(vendor.count() - before).toBe(2);
  });

  it.each([
    ['pending', 'active'],
    ['queued', 'active'],
    ['incomplete', 'active'],
    ['hibernating', 'active'],
    ['failed', 'failed'],
    ['cancelled', 'cancelled'],
  ])('that is %s counts as %s', async (word, state) => {
    const { vendor, task } = await setUp(endless);
    const id = await task.start();
    vendor.reportStatus(id, word);
    expect((await task.status(id)).state).toBe(state);
  });

  it.each([
    [100, { state: 'succeeded' }],
    [101, { state: 'failed', error: { name: 'TooFewRows' }, output: { rowsSynced: 100 } }],
  ])('of 100 rows is judged against minRows %i', async (minRows, status) => {
    const { task } = await setUp({}, { minRows });
    expect(await task.status(await task.start())).toMatchObject(status);
  });

  it('outlives its tokens, whether they run out or are revoked', async () => {
    const { vendor, clock, task } = await setUp({ ...endless, tokenSeconds: 180 });
    const id = await task.start();
    clock.advance(180);
    await task.status(id);
    expect([vendor.count('token'), vendor.count('status')]).toEqual([2, 1]);
    vendor.expireTokens();
    expect(await task.status(id)).toEqual({ state: 'active' });
    expect(vendor.count('token')).toBe(3);
  });

  it.each(OUTAGES)('gets no verdict from the outage %j', async (fault) => {
    const { vendor, task } = await setUp(endless);
    const id = await task.start();
    for (const operation of ['any', 'token']) {
      vendor.expireTokens();
      vendor.fault(operation, fault, Infinity);
      expect((await thrownBy(task.status(id))).persistence).toMatch(/passing|doubtful/);
      expect((await thrownBy(task.find())).persistence).toMatch(/passing|doubtful/);
      vendor.clearFaults();
    }
    expect(await task.status(id)).toEqual({ state: 'active' });
  });
});

describe('a submit without an answer', () => {
  it.each([
    { kind: 'drop' },
    { kind: 'html', when: 'after' },
    { kind: 'status', status: 422, when: 'after' },
    { kind: 'status', status: 409, when: 'after' },
    { kind: 'status', status: 504, when: 'after' },
  ])('is in doubt after %j, and its finished job is found', async (fault) => {
    const { vendor, task } = await setUp();
    vendor.startOther(connectionId, {});
    await task.prepare();
    expect(await task.find()).toEqual([]);
    vendor.fault('submit', fault);
    expect((await thrownBy(task.submit())).noEffect).toBe(false);
    expect(await task.find()).toEqual(['2']);
  });

  it('finds only syncs, oldest first, over many pages', async () => {
    const { vendor, task } = await setUp();
    await task.prepare();
    vendor.startOther(connectionId, {}, 'reset');
    const syncs = Array.from({ length: 230 }, () => vendor.startOther(connectionId, {}).id);
    expect(await task.find()).toEqual(syncs);
  });

  it('had no effect if it was the token request that broke', async () => {
    const { vendor, task } = await setUp();
    await task.prepare();
    vendor.expireTokens();
    vendor.fault('token', { kind: 'drop' });
    expect(await thrownBy(task.submit())).toMatchObject({ persistence: 'passing', noEffect: true });
    expect(vendor.jobs).toEqual([]);
  });

  it('stays in doubt after state-conflict, even if the connection cannot be read, and finds the late job', async () => {
    const { vendor, clock, task } = await setUp({ plan: () => ({ appearsAfterSeconds: 70 }) });
    await task.prepare();
    vendor.fault('connection', { kind: 'status', status: 429 });
    expect((await thrownBy(task.submit())).noEffect).toBe(false);
    expect(await task.find()).toEqual([]);
    clock.advance(70);
    expect(await task.find()).toEqual(['1']);
  });

  it('does not take its own late job for a stranger when it is sent again', async () => {
    const { vendor, task } = await setUp(endless);
    await task.start();
    expect((await thrownBy(task.resend())).noEffect).toBe(false);
    vendor.fault('find', { kind: 'status', status: 429 });
    expect((await thrownBy(task.resend())).noEffect).toBe(false);
  });
});

describe('a busy connection', () => {
  it.each([
    [undefined, 'sync', 'wait'],
    ['attach', 'sync', 'attach'],
    ['attach', 'reset', 'wait'],
    ['fail', 'reset', 'fail'],
  ])('under ifRunning %s with a %s means %s, before and at the submit', async (ifRunning, jobType, action) => {
    const { vendor, task } = await setUp({}, { ifRunning });
    await task.prepare();
    const { id } = vendor.startOther(connectionId, undefined, jobType);
    const busy = { kind: 'busy', action, job: { id }, error: { name: 'ConnectionBusy' } };
    expect(await task.submit()).toMatchObject(busy);
    expect(await task.prepare()).toMatchObject(busy);
    expect(await task.status(id)).toEqual({ state: 'active' });
    expect(vendor.jobs).toHaveLength(1);
  });

  it("is not mistaken for a start when Airbyte answers 200 with someone's older job", async () => {
    const { vendor, task } = await setUp();
    const { id } = vendor.startOther(connectionId, { seconds: Infinity, pendingSeconds: Infinity });
    await task.prepare();
    expect(await task.submit()).toMatchObject({ kind: 'busy', job: { id } });
  });

  it('is waited for when the job to attach to cannot be seen', async () => {
    const { vendor, task } = await setUp({}, { ifRunning: 'attach' });
    await task.prepare();
    vendor.startOther(connectionId);
    vendor.fault('find', { kind: 'reset' });
    expect(await task.submit()).toMatchObject({ kind: 'busy', action: 'wait', job: undefined });
  });

  it('is told from one whose workflow was deleted', async () => {
    const { vendor, task } = await setUp();
    vendor.setConnection(connectionId, 'workflow-deleted');
    await task.prepare();
    expect(await thrownBy(task.submit())).toMatchObject({ message: expect.stringMatching(/workflow/), noEffect: true });
  });
});

describe.each([403, 404, 409])('a job that is answered with %i', (status) => {
  it('is lost only when the whole list lacks it', async () => {
    const { vendor, task } = await setUp({ missingJobStatus: status });
    const id = await task.start();
    for (let more = 0; more < 150; more++) vendor.startOther(connectionId, {});
    vendor.fault('status', { kind: 'status', status });
    expect((await task.status(id)).state).toBe('succeeded');
    vendor.forget(id);
    vendor.fault('find', { kind: 'status', status: 200, body: {} });
    expect((await thrownBy(task.status(id))).name).toBe('UnexpectedReply');
    expect((await task.status(id)).state).toBe('lost');
  });

  it('is not lost when its connection cannot be listed', async () => {
    const { vendor, task } = await setUp({ missingJobStatus: status });
    const id = await task.start();
    vendor.forget(id);
    vendor.setConnection(connectionId, 'unknown');
    expect((await thrownBy(task.status(id))).name).toBe(status === 403 ? 'PermissionDenied' : 'UnknownConnection');
  });
});

describe('a cancel', () => {
  it.each([undefined, 'hibernating'])('stops its own job (reported as %s)', async (word) => {
    const { vendor, task } = await setUp(endless);
    const id = await task.start();
    vendor.reportStatus(id, word);
    await task.cancel(id);
    expect(vendor.job(id).state).toBe('cancelled');
  });

  it.each([undefined, 'archived'])('with an old id (reported as %s) spares a newer sync', async (word) => {
    const { vendor, task } = await setUp();
    const id = await task.start();
    vendor.reportStatus(id, word);
    const newer = vendor.startOther(connectionId);
    await task.cancel(id);
    expect(newer.state).toBe('running');
  });

  it('reads the job again after renewing its token', async () => {
    const { vendor, task } = await setUp(endless);
    const id = await task.start();
    vendor.fault('cancel', { kind: 'status', status: 401 });
    const renewal = vendor.fault('token', { kind: 'stall', when: 'before' });
    const cancelling = task.cancel(id);
    await renewal.reached;
    vendor.finish(id);
    const newer = vendor.startOther(connectionId);
    await renewal.release();
    await cancelling;
    expect(newer.state).toBe('running');
  });

  it.each([200, 409])('is content with %i for a job that has just ended', async (idleCancelStatus) => {
    const { vendor, task } = await setUp({ ...endless, idleCancelStatus });
    const id = await task.start();
    const stall = vendor.fault('cancel', { kind: 'stall', when: 'before' });
    const cancelling = task.cancel(id);
    await stall.reached;
    vendor.finish(id);
    await stall.release();
    await cancelling;
    expect((await task.status(id)).state).toBe('succeeded');
  });

  it('is not resent', async () => {
    const { vendor, task } = await setUp(endless);
    const id = await task.start();
    vendor.fault('cancel', { kind: 'drop' });
    await thrownBy(task.cancel(id));
    expect(vendor.count('cancel')).toBe(1);
  });

  it("leaves another connection's job alone when a rebuilt server reuses the id", async () => {
    const { vendor, task } = await setUp();
    await task.prepare();
    const other = vendor.startOther(connectionId.replace('7', '8'));
    await task.cancel(other.id);
    expect([other.state, (await task.status(other.id)).state]).toEqual(['running', 'lost']);
  });
});

describe('a mistake', () => {
  it.each([
    ['CredentialsRefused', {}, { clientSecret: 'canary' }],
    ['CredentialsRefused', { auth: 'basic' }, { password: 'canary' }],
    ['CredentialsRefused', { auth: 'token' }, { token: 'canary' }],
    ['UnknownConnection', { connections: [] }, {}],
    ['UnknownConnection', { connections: [], missingJobStatus: 409 }, {}],
  ])('is named %s at once, without the secret (%j)', async (name, standIn, secret) => {
    const { task } = await setUp(standIn, {}, secret);
    for (const error of [await thrownBy(task.prepare()), await thrownBy(task.check())]) {
      expect(error).toMatchObject({ name, persistence: 'lasting' });
      expect(error.message).not.toContain('canary');
    }
  });

  it('in the path of the url is named', async () => {
    const { vendor, clock } = await setUp();
    const task = attemptOf(
      airbyteConnector,
      { connectionId },
      { ...vendor.credentials, url: `${vendor.url}/x` },
      clock,
    );
    expect((await thrownBy(task.check([]))).name).toBe('WrongUrl');
  });

  it.each(['inactive', 'deprecated', 'locked'])(
    'is a connection that is %s, before or at the submit',
    async (status) => {
      const { vendor, task } = await setUp();
      await task.prepare();
      vendor.setConnection(connectionId, status);
      const disabled = { name: 'ConnectionDisabled', persistence: 'lasting', noEffect: true };
      expect(await thrownBy(task.submit())).toMatchObject(disabled);
      expect(await thrownBy(task.prepare())).toMatchObject(disabled);
    },
  );

  it('in a filled-in connectionId never reaches a URL', async () => {
    const { vendor, task } = await setUp({}, { connectionId: '../jobs?{{' });
    expect((await thrownBy(task.prepare())).name).toBe('InvalidInput');
    expect(vendor.count()).toBe(0);
  });
});

describe('pasted input', () => {
  it.each([
    ` ${connectionId.toUpperCase()}\n`,
    `https://cloud.airbyte.com/workspaces/w/connections/${connectionId}/status`,
  ])('names the connection: %j', (given) =>
    expect(airbyteConnector.task({ connectionId: given }).options).toEqual({ connectionId }),
  );

  it('keeps a template as written, and explains a name or a misspelt key', () => {
    expect(airbyteConnector.task({ connectionId: '{{ vars.Id }}' }).options.connectionId).toBe('{{ vars.Id }}');
    expect(airbyteConnector.task({ connectionId: 'Orders' }).problem).toMatch(/UUID/);
    expect(airbyteConnector.task({ connectionId, minrows: 1 }).problem).toMatch(/"minrows".*minRows/);
  });

  it.each([
    [' api.airbyte.com ', 'https://api.airbyte.com/v1'],
    ['https://cloud.airbyte.com/workspaces/w/connections', 'https://api.airbyte.com/v1'],
    ['localhost:8000', 'http://localhost:8000/api/public/v1'],
    ['ab.example:8000/', 'https://ab.example:8000/api/public/v1'],
    ['http://ab.example/api/v1/', 'http://ab.example/api/public/v1'],
    ['HTTPS://ab.example/tools/api/public/v1/jobs', 'https://ab.example/tools/api/public/v1'],
    ['https://ab.example/workspaces/w/connections?a=b#c', 'https://ab.example/api/public/v1'],
    ['http://ab.example:8006/v1/', 'http://ab.example:8006/v1'],
  ])('leads from %j to the API', (url, apiUrl) => {
    expect(airbyteConnector.credentials.parse({ url }).apiUrl).toBe(apiUrl);
  });

  it("takes keys in the vendor's spelling, and blanks as absent", () => {
    const secret = { URL: 'ab.example', client_id: ' a ', 'Client-Secret': 'b\n', token: '' };
    expect(airbyteConnector.credentials.parse(secret)).toMatchObject({ clientId: 'a', clientSecret: 'b' });
  });

  it.each([
    [{ url: 'ab.example', clientId: 'canary' }, /both clientId and clientSecret/],
    [{ url: 'ab.example', token: 'canary', username: 'a', password: 'b' }, /one way/],
    [{ url: 'ab.example', apiKey: 'canary' }, /the keys are url/],
    [{ url: 'https://me:canary@ab.example' }, /user and password/],
    [{ url: 'https//ab.example' }, /web address/],
    [{ url: 'localhost:443', token: 5 }, /token/],
  ])('explains the secret %j without quoting it', (secret, cause) => {
    const { message } = airbyteConnector.credentials.safeParse(secret).error;
    expect(message).toMatch(cause);
    expect(message).not.toContain('canary');
  });
});

it('takes a job for lost once a restore has given its id to another connection', async () => {
  const { server, submit, status } = await attemptsAt(AirbyteStandIn, airbyteConnector, { connectionId })();
  const backup = server.backUp();
  const { job } = await submit();

  backup.restore();

  expect(server.startOther('00000000-0000-4000-8000-000000000009').id).toBe(job.id);
  expect((await status()).state).toBe('lost');
});
