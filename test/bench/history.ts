import assert from 'node:assert/strict';
import { BatchWriteItemCommand } from '@aws-sdk/client-dynamodb';
import { dag } from '../../lib/index.js';
import { formatInstant, HOUR } from '../../lib/model/time/time.js';
import { type Figure, type Options, sum } from './figure.js';
import { type Rig, withRig } from './rig.js';
import { Workload } from './workload.js';

const MODEL_DATE = '2026-01-01T00:00:00Z';
const BATCH_ITEMS = 25;

const hoursOn = (hours: number) => formatInstant(Date.parse(MODEL_DATE) + hours * HOUR);

/** Stores copies of a real run's items under earlier dates. Running so many would take an hour. */
async function storeCopies({ dynamo, table }: Rig, items: object[], from: number, to: number): Promise<void> {
  const text = JSON.stringify(items.map((Item) => ({ PutRequest: { Item } })));
  const step = Math.floor(BATCH_ITEMS / items.length);
  for (let first = from; first < to; first += step) {
    const dates = Array.from({ length: Math.min(step, to - first) }, (_, index) => hoursOn(-first - index));
    const puts = dates.flatMap((date) => JSON.parse(text.replaceAll(MODEL_DATE, date)));
    await dynamo.send(new BatchWriteItemCommand({ RequestItems: { [table]: puts } }));
  }
}

async function costOf({ engine: { counters } }: Rig, work: () => Promise<unknown>) {
  const read = () => ({
    'AWS calls': sum(Object.values(counters.calls)),
    'read units': counters.readUnits,
    'write units': counters.writeUnits,
  });
  const before = read();
  await work();
  return Object.entries(read()).map(([what, value]) => ({ what, value: value - before[what] }));
}

async function costs(rig: Rig, hour: number) {
  const task = await costOf(rig, () => rig.start('hourly', hoursOn(hour)).then(rig.drain));
  await rig.start('hourly', hoursOn(hour + 1));
  const sweep = await costOf(rig, () => rig.client.sweep());
  await rig.drain();
  const runs = await costOf(rig, async () => assert.equal((await rig.client.runs('hourly')).runs.length, 25));
  return Object.entries({
    'A run of one task': task,
    'A sweep with one run open': sweep,
    '`relatch runs`': runs,
  }).flatMap(([work, lines]) => lines.map(({ what, value }) => ({ name: `${work}, ${what}`, value })));
}

/** Each figure is taken with 100,000 runs stored, and its target is the same figure with 1,000. */
export function history({ seed }: Options): Promise<Figure[]> {
  const workload = new Workload(seed);
  // `dependsOnPast` is the one option that makes a task look at other runs.
  const task = workload.task('databricks', () => ({ seconds: 100 }), { pollSeconds: 60, dependsOnPast: true });
  return withRig({ dags: [dag('hourly', { tasks: { task } })], workload, seed }, async (rig) => {
    await rig.run('hourly', MODEL_DATE);
    const items = (await rig.items()).filter(({ pk, sk }) => `${pk.S}${sk.S}`.includes(MODEL_DATE));
    await storeCopies(rig, items, 1, 1000);
    const few = await costs(rig, 1);
    await storeCopies(rig, items, 1000, 100_000);
    assert.equal((await rig.client.run('hourly', hoursOn(-99_999))).state, 'succeeded');
    const many = await costs(rig, 3);
    return many.map((figure, index) => ({ ...figure, atMost: few[index].value }));
  });
}
