import { expect, test } from 'vitest';
import { dag, noop, s3Object } from '../../lib/index.js';
import { seeded } from '../support/random.js';
import { assembly } from '../support/world.js';
import { startEventWorld } from './event-world.js';

/** EVENTS=10000 is the figure in the guarantees. */
const UPLOADS = Number(process.env.EVENTS ?? 1000);
const AT_ONCE = 50;

const folder = assembly({
  dags: [dag('uploads', { startOn: [s3Object({ bucket: 'lake' })], maxActiveRuns: 8, tasks: { work: noop() } })],
});

test(`${UPLOADS} uploads, a tenth of them repeated, shuffled and with kills, get one run each at a constant cost`, async () => {
  const world = await startEventWorld(folder, { schedules: 'sweep' });
  const random = seeded(1);
  const uploads = Array.from({ length: UPLOADS }, (_, index) => world.upload(`in/${index}.csv`));
  const repeats = uploads
    .filter((_, index) => index % 10 === 0)
    .map((event) => ({ ...event, id: `again-${event.id}` }));
  const events = [...uploads, ...repeats]
    .map((event) => ({ event, place: random.next() }))
    .sort((a, b) => a.place - b.place)
    .map(({ event }) => event);

  let [calls, kills] = [0, 0];
  world.engine.intercept = async (call, forward) => {
    if (call.kind !== 'aws' || call.caller.kind !== 'function') return forward();
    calls++;
    const reply = await forward();
    if (!random.chance(0.002)) return reply;
    kills++;
    return call.kill();
  };

  // All are taken in before any runs, so that each half meets a queue of another length.
  await world.client.setPaused('uploads', true);
  const callsPerHalf = [];
  for (const half of [events.slice(0, events.length / 2), events.slice(events.length / 2)]) {
    const before = calls;
    for (let from = 0; from < half.length; from += AT_ONCE) {
      for (const event of half.slice(from, from + AT_ONCE)) world.put(event);
      await world.seconds(1);
    }
    await world.seconds(200);
    callsPerHalf.push(calls - before);
  }
  const beforeRuns = calls;
  await world.start('uploads', { action: 'resume' });
  await world.seconds(3600);

  const runs = [];
  for (let before: string | undefined; before !== null; ) {
    const page = await world.client.runs('uploads', { limit: 1000, before });
    runs.push(...page.runs);
    before = page.next;
  }
  const perEvent = callsPerHalf.map((count) => ((2 * count) / events.length).toFixed(2));
  console.log(
    `${kills} kills; calls for each event ${perEvent.join(' and ')}, for each run ${((calls - beforeRuns) / UPLOADS).toFixed(1)}`,
  );
  expect(new Set(runs.map(({ key }) => key.split(' ')[0])).size).toBe(UPLOADS);
  expect(runs.map(({ state }) => state)).toEqual(Array(UPLOADS).fill('succeeded'));
  expect(kills).toBeGreaterThan(UPLOADS / 50);
  expect(callsPerHalf[1]).toBeLessThan(1.05 * callsPerHalf[0]);
  expect(world.engine.deadLetters).toEqual([]);
});
