import { describe, expect, test } from 'vitest';
import { awsEvent, dag, s3Object } from '../../lib/index.js';
import { assembly } from '../support/world.js';
import { encoded, startEventWorld } from './event-world.js';
import { field, job, ledger, planJobs } from './jobs.js';

const load = job({ parameters: { key: "{{ event.key | default('none') }}", size: '{{ event.size | default(0) }}' } });
const uploads = (more?) =>
  dag('uploads', {
    schedule: '@yearly',
    startOn: [s3Object({ bucket: 'lake', prefix: 'in/', suffix: '.csv', ...more })],
    tasks: { load },
  });
const orders = (key = '{{ event.detail.order }}') =>
  dag('orders', {
    startOn: [
      awsEvent({
        pattern: { source: ['shop'], detailType: ['Paid'], detail: { total: [{ numeric: ['>', 0] }] } },
        key,
      }),
    ],
    tasks: {
      ship: job({
        parameters: { total: '{{ event.detail.total }}', note: "{{ event.detail.note | default('') | length }}" },
      }),
    },
  });
const others = [
  dag('hive', { startOn: [s3Object({ bucket: 'lake', prefix: 'day=1 a/' })], tasks: { load } }),
  dag('pings', { startOn: [awsEvent({ pattern: { source: ['ping'] } })], tasks: { work: job() } }),
];
const folder = assembly({ dags: [uploads(), orders(), ...others] });
const changed = assembly({ dags: [uploads({ prefix: 'in' }), orders('{{ event.detail.id }}'), ...others] });

const paid = (detail) => ({ source: 'shop', 'detail-type': 'Paid', detail: { total: 5, ...detail } });
const keys = (world) => field(ledger(world), 'key');

describe('an upload', () => {
  test('gets one run however often it is delivered, also across a deployment, and a new upload gets another', async () => {
    const world = await startEventWorld(folder);
    const first = world.upload('in/a.csv', { size: 7, etag: 'same' });
    world.put(first);
    await world.send(
      { ...first, id: 'other' },
      world.upload('in/a.json'),
      world.upload('out/a.csv'),
      world.upload('day=1 a/', { size: 0 }),
    );
    await world.seconds(100);
    await world.engine.deploy(changed);
    await world.send(world.upload('in/a.csv', { size: 7, etag: 'same' }), { ...first, time: '2026-06-15T13:00:00Z' });
    await world.seconds(100);

    expect(ledger(world)).toMatchObject(Array(2).fill({ key: 'in/a.csv', size: '7' }));
    const runs = await world.runs('uploads');
    expect(runs).toMatchObject(
      Array(2).fill({
        state: 'succeeded',
        startedBy: 'event',
        key: expect.stringMatching(/^s3:\/\/lake\/in\/a.csv #/),
      }),
    );
    expect((await world.client.run('uploads', runs[0].runId)).event).toEqual({
      bucket: 'lake',
      key: 'in/a.csv',
      size: 7,
    });
  });

  const ODD = [
    'in/a b.csv',
    'in/a+b.csv',
    'in/100%.csv',
    'in/a%20b.csv',
    'in/k=v/été.csv',
    'in/e\u0301.csv',
    'day=1 a/x',
  ];

  test.each([
    ['as they are', (event) => event],
    ['encoded', encoded],
  ])("reaches its task with the object's real key, if events have keys %s", async (_, written) => {
    const world = await startEventWorld(folder);
    await world.send(...ODD.map((key) => world.upload(key)).map(written));
    await world.seconds(300);
    expect(keys(world).sort()).toEqual(ODD.toSorted());
  });

  test('whose real key cannot be found is kept and alerted, and can be replayed', async () => {
    const world = await startEventWorld(folder);
    world.s3.denied.add('lake');
    const events = ['in/a b.csv', 'in/c d.csv'].map((key) => encoded(world.upload(key)));
    await world.send(...events, events[0]);
    const kept = (await world.client.call('keptEvents', { dag: 'uploads' })).events;

    expect(kept).toMatchObject(
      Array(2).fill({ error: { message: expect.stringMatching(/may mean "in\/.\+..csv" or "in\/. ..csv"/) } }),
    );
    expect(world.alerts()).toMatchObject([
      { event: 'events_held', continueWith: expect.stringMatching(/ events list uploads$/) },
    ]);

    const replay = ({ id }) => world.client.call('settleEvent', { dag: 'uploads', id, action: 'replay' });
    await expect(replay(kept[0])).rejects.toThrow('S3 cannot be asked');
    world.s3.denied.clear();
    for (const each of kept) await replay(each);
    await world.send(...events);
    await world.seconds(100);
    expect(keys(world).sort()).toEqual(['in/a b.csv', 'in/c d.csv']);
    expect((await world.client.call('keptEvents', { dag: 'uploads' })).events).toEqual([]);
  });
});

test('a burst queues in order of arrival, waits through a pause, and leaves room for other starts', async () => {
  const world = await startEventWorld(folder);
  await world.client.setPaused('uploads', true);
  const names = ['z', 'b', 'y', 'a', 'x'].map((name) => `in/${name}.csv`);
  await world.send(...names.map((key, index) => ({ ...world.upload(key), time: `2026-06-15T11:0${9 - index}:00Z` })));
  expect((await world.run('uploads', { date: '2026-01-01' })).state).toBe('succeeded');
  expect((await world.client.run('uploads', '2026-06-15T11:09:00Z')).waiting.message).toMatch('The dag is paused');

  await world.client.setPaused('uploads', false);
  await world.seconds(300);
  expect(keys(world)).toEqual(['none', ...names]);
});

test('a failed run keeps its event when it is continued, and a repeat of the event does not continue it', async () => {
  const world = await startEventWorld(folder);
  planJobs(world, () => ({ outcome: 'failed' }));
  const event = world.upload('in/a.csv');
  const { runId } = await world.client.giveEvent('uploads', event);
  await world.over('uploads', runId);
  expect(world.alerts()[0].key).toMatch('s3://lake/in/a.csv');
  expect(await world.client.giveEvent('uploads', { op: 'deliver', dag: 'uploads', source: 'x', event })).toMatchObject({
    runId,
    isNew: false,
  });

  planJobs(world, () => ({}));
  expect((await world.run('uploads', { date: runId, rerun: true })).state).toBe('succeeded');
  expect(keys(world)).toEqual(['in/a.csv', 'in/a.csv']);
  await expect(world.client.giveEvent('uploads', { bucket: 'other', key: 'in/a.csv' })).rejects.toThrow(
    'matches nothing',
  );
});

describe('an EventBridge event', () => {
  test('gets one run for each value of its key, or else for each id', async () => {
    const world = await startEventWorld(folder);
    const ping = (id) => ({ id, source: 'ping', 'detail-type': 'Ping', detail: {} });
    const large = paid({ order: 2, note: 'x'.repeat(500_000) });
    await world.send(
      paid({ order: 1 }),
      paid({ order: '1', total: 9 }),
      large,
      paid({ order: 3, total: 0 }),
      ping('a'),
      ping('b'),
      ping('a'),
    );
    await world.seconds(100);

    expect(field(await world.runs('orders'), 'key').sort()).toEqual(['1', '2']);
    expect(ledger(world, { dag: 'orders' })).toMatchObject([{ total: '5', note: '0' }, { note: '500000' }]);
    expect(field(await world.runs('pings'), 'key').sort()).toEqual(['Ping a', 'Ping b']);
  });

  test.each(['events', 'control'])("and a person's start of its key make one run, if %s writes last", async (slow) => {
    const world = await startEventWorld(folder);
    await world.send(paid({ order: 0 }));
    await world.seconds(20);
    const usual = world.engine.intercept;
    let isHeld = false;
    world.engine.intercept = async (call, forward) => {
      if (!isHeld && call.action === 'TransactWriteItems' && call.caller.name.endsWith(slow)) {
        isHeld = true;
        await call.sleep(2000);
      }
      return usual(call, forward);
    };
    const acts = [
      () => world.send({ ...paid({ order: 1 }), time: '2026-06-15T10:00:00Z' }),
      async () => world.client.startRun(await world.client.planStart('orders', { key: '1' })),
    ];
    for (const act of slow === 'events' ? acts : acts.toReversed()) {
      await act();
      await world.seconds(0);
    }
    await world.seconds(100);

    expect(field(await world.runs('orders'), 'key').sort()).toEqual(['0', '1']);
  });

  test('whose key or value has lost digits is never taken for another', async () => {
    const world = await startEventWorld(folder);
    await world.send(paid({ order: 2 ** 53 }), paid({ order: 1, total: 2 ** 60 }));
    await world.seconds(100);
    const error = { message: expect.stringContaining('beyond ±2^53') };
    expect((await world.client.call('keptEvents', { dag: 'orders' })).events).toMatchObject([{ error }]);
    expect(await world.runs('orders')).toMatchObject([{ key: '1', state: 'failed' }]);
    expect(ledger(world)).toEqual([]);
  });

  test('that lacks its key is kept until a deployment mends that, or a person discards it', async () => {
    const world = await startEventWorld(folder);
    await world.send(paid({ id: 7 }), paid({ other: 'secret' }));
    expect(JSON.stringify(world.alerts())).not.toMatch('other');
    await world.engine.deploy(changed);
    for (const { id, event } of (await world.client.call('keptEvents', { dag: 'orders' })).events) {
      await world.client.call('settleEvent', { dag: 'orders', id, action: event.detail.id ? 'replay' : 'discard' });
    }
    expect(field(await world.runs('orders'), 'key')).toEqual(['7']);
  });
});

describe('a dag whose runs each see a new event', () => {
  async function worldWithLoop(uploadsPerJob) {
    const world = await startEventWorld(folder, { schedules: 'sweep' });
    planJobs(world, () => {
      for (let count = 0; count < uploadsPerJob; count++)
        world.clock.after(5000, () => world.put(world.upload('in/again.csv')));
      return { seconds: 15 };
    });
    return world;
  }

  test.each([1, 2])(
    'is held and alerted if each run uploads %i, until it is resumed',
    { tags: ['long'] },
    async (count) => {
      const world = await worldWithLoop(count);
      await world.send(world.upload('in/first.csv'));
      await world.seconds(3 * 3600);
      const held = ledger(world).length;

      expect(held).toBeGreaterThanOrEqual(50);
      expect(held).toBeLessThan(53);
      expect(world.alerts()).toMatchObject([
        { event: 'events_held', error: { name: 'EventLoop' }, continueWith: expect.stringMatching(/ resume uploads$/) },
      ]);
      planJobs(world, () => ({}));
      await world.client.setPaused('uploads', false);
      await world.seconds(600);
      expect(new Set(field(await world.runs('uploads'), 'state'))).toEqual(new Set(['succeeded']));
    },
  );

  test('goes on by itself, with no alert, if the events come from elsewhere', { tags: ['long'] }, async () => {
    const world = await worldWithLoop(0);
    for (let count = 0; count < 90; count++) {
      await world.send(world.upload(`in/${count}.csv`));
      await world.seconds(14);
    }
    await world.seconds(3600);
    expect([ledger(world).length, world.alerts()]).toEqual([90, []]);
  });
});
