import assert from 'node:assert/strict';
import { dag } from '../../lib/index.js';
import { jsonBytes } from '../../lib/model/json.js';
import type { Figure, Options } from './figure.js';
import { withRig } from './rig.js';
import { Workload } from './workload.js';

const date = '2026-03-01T00:00:00Z';

function mappedOver(length: number, seconds: number, seed: number) {
  const workload = new Workload(seed);
  const forEach = Array.from({ length }, (_, index) => `in/${String(index).padStart(5, '0')}.csv`);
  const jobParameters = { file: '{{ item }}' };
  const load = workload.task('databricks', () => ({ seconds }), { forEach, jobParameters });
  return { dags: [dag('files', { tasks: { databricks_load: load } })], workload, seed };
}

/** As the section `backfill` is timed. */
export function items({ seed }: Options): Promise<Figure[]> {
  return withRig({ ...mappedOver(1000, 0, seed), real: true }, async ({ client, jobs }) => {
    const began = performance.now();
    const { tasks } = await client.followRun(await client.startRun(await client.planStart('files', { date })));
    const seconds = (performance.now() - began) / 1000;
    assert.deepEqual([tasks.databricks_load.counts.succeeded, jobs().length], [1000, 1000]);
    return [{ name: '1,000 instant items, 16 at once', value: seconds, unit: 's' }];
  });
}

/** What the functions send and receive, and so hold in memory, for a list of one length. Its jobs take a second, so the virtual clock moves. */
function costsOf(length: number, seed: number) {
  return withRig({ ...mappedOver(length, 1, seed), light: true }, async ({ client, clock, engine, jobs }) => {
    const start = await client.planStart('files', { date });
    const seen = { calls: 0, bytes: 0, largestItem: 0, largestPayload: 0, mostInOneStep: 0, mostSteps: 0 };
    const [bytesOfStep, stepsOf] = [new Map(), new Map()];
    const add = (sums, key, amount) => sums.set(key, (sums.get(key) ?? 0) + amount).get(key);
    engine.intercept = async (call, forward) => {
      if (call.kind === 'invoke' && call.caller.executionArn) {
        seen.largestPayload = Math.max(seen.largestPayload, jsonBytes(call.payload));
        seen.mostSteps = Math.max(seen.mostSteps, add(stepsOf, call.caller.executionArn, 1));
      }
      if (call.kind !== 'aws' || call.caller.kind !== 'function') return forward();
      seen.calls++;
      const reply = await forward();
      const bytes = jsonBytes(call.input) + jsonBytes(reply);
      seen.bytes += bytes;
      for (const { Put } of call.input.TransactItems ?? [{ Put: call.input }]) {
        seen.largestItem = Math.max(seen.largestItem, jsonBytes(Put?.Item));
      }
      const isOfItem = (call.invokedWith.state ?? call.invokedWith.ended)?.task.includes('[');
      if (isOfItem)
        seen.mostInOneStep = Math.max(seen.mostInOneStep, add(bytesOfStep, call.caller.invocationId, bytes));
      return reply;
    };
    await client.startRun(start);
    await clock.runUntil(() => engine.executions().length > length && engine.executions()[0].status !== 'RUNNING');
    assert.equal(jobs().length, length);
    return { ...seen, calls: seen.calls / length, bytes: seen.bytes / length };
  });
}

export async function itemGrowth({ seed }: Options): Promise<Figure[]> {
  const [short, long] = [await costsOf(1000, seed), await costsOf(10_000, seed)];
  const compared = (name, field, unit?) => [
    { name: `${name}, at 1,000 items`, value: short[field], unit },
    { name: '  at 10,000', value: long[field], unit, atMost: 1.1 * short[field] },
  ];
  return [
    ...compared('AWS calls for each item', 'calls'),
    ...compared('Bytes for each item', 'bytes'),
    { name: "Most bytes in one of an item's steps, at 1,000 items", value: short.mostInOneStep },
    { name: '  at 10,000', value: long.mostInOneStep },
    { name: 'Largest table item, of the 400,000 bytes allowed', value: long.largestItem, under: 40_000 },
    { name: 'Largest payload, of the 262,144 bytes allowed', value: long.largestPayload, under: 26_000 },
    { name: 'Most invocations by one execution', value: long.mostSteps, under: 200 },
  ];
}
