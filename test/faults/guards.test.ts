import { randomUUID } from 'node:crypto';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { afterAll, describe, expect, test } from 'vitest';
import * as z from 'zod';
import { startEngine } from '../../lib/local/engine.js';
import { MINUTE } from '../../lib/model/time/time.js';
import { addAction, listActions } from '../../lib/store/actions.js';
import { storeAddress } from '../../lib/store/addresses.js';
import {
  getDelivery,
  listAlerts,
  listQueuedAlerts,
  putAlert,
  putCopies,
  removeQueuedAlerts,
  saveDelivery,
} from '../../lib/store/alerts.js';
import {
  createBackfill,
  getBackfill,
  getBackfillLock,
  listDateOutcomes,
  putBackfill,
} from '../../lib/store/backfills.js';
import { askCodeToStop, endCodeClaim, getCodeClaim, winCodeClaim } from '../../lib/store/code-claims.js';
import { ignoreConflict, WriteConflict, wonRace } from '../../lib/store/conflicts.js';
import { getDagState, putDagState, queueChanges } from '../../lib/store/dags.js';
import { derivedChanges } from '../../lib/store/derived-items.js';
import {
  getKeptEvent,
  getLastTold,
  putKeptEvent,
  putLastTold,
  putTakenEvent,
  removeKeptEvent,
} from '../../lib/store/events.js';
import { graphItem } from '../../lib/store/graphs.js';
import { launchItems } from '../../lib/store/launches.js';
import { getListValue, putList } from '../../lib/store/lists.js';
import { getCensus, listHolders, poolSlotItems, putCensus, removeCensus } from '../../lib/store/pools.js';
import { lockItems } from '../../lib/store/resource-locks.js';
import { getIndexProgress, putIndexProgress } from '../../lib/store/run-index.js';
import { keyChanges } from '../../lib/store/run-keys.js';
import { checkRun, getRun, indexingChanges, putRun } from '../../lib/store/runs.js';
import { Table } from '../../lib/store/table.js';
import { getTaskHistory, updateTaskHistory } from '../../lib/store/task-history.js';
import { getTask, moveTask, saveTask } from '../../lib/store/tasks.js';
import { getWaiter, removeWaiter, saveWaiter } from '../../lib/store/waiters.js';
import { listHeard, noteHeard } from '../../lib/store/webhooks.js';
import { aBackfill, aRun, aTask, withIntent, withJob } from '../store/records.js';
import { assembly } from '../support/world.js';

// Each kind of record meets a write that was decided on an old reading, or that arrives late.

const engine = await startEngine({ assemblyDir: assembly({ dags: [] }) });
const client = new DynamoDBClient(engine.clientConfig);
const table = new Table(client, engine.resources.find(({ type }) => type === 'AWS::DynamoDB::Table').name);
afterAll(() => {
  client.destroy();
  return engine.close();
});

async function storedRun() {
  const run = aRun(randomUUID());
  await table.commit([putRun(run, undefined)]);
  return getRun(table, run);
}

async function storedBackfill(dag = randomUUID(), id = 'one') {
  await table.commit(createBackfill(aBackfill(dag, id), await getBackfillLock(table, dag)));
  return getBackfill(table, { dag, id });
}

/** The table as a writer sees it whom `other` overtakes between its read and its write. */
const overtakenBy = (other) =>
  Object.assign(Object.create(table), { get: (...query) => table.get(...query).finally(other) });

/** Whether each of two equal writes, one after the other, took effect. */
async function twice(changes) {
  return [await wonRace(table.commit(changes)), await wonRace(table.commit(changes))];
}

test('a close that read the run before a stop does not undo the stop', async () => {
  const run = await storedRun();
  await table.commit([putRun({ ...run, stop: { id: 'stop', at: 1 } }, run)]);
  await expect(table.commit([putRun({ ...run, state: 'succeeded' }, run)])).rejects.toThrow(WriteConflict);
});

test("a late write of a task does not erase its job's id", async () => {
  const run = await storedRun();
  const sending = await saveTask(table, withIntent(aTask(run, 'a')), undefined);
  await saveTask(table, withJob(sending, '7'), sending);
  await expect(saveTask(table, { ...sending, intent: undefined }, sending)).rejects.toThrow(WriteConflict);
  expect(await getTask(table, sending)).toMatchObject({ attempt: { jobId: '7' } });
});

test('a task is not launched from a reading of its run before a stop', async () => {
  const run = await storedRun();
  await table.commit([putRun({ ...run, stop: { id: 'stop', at: 1 } }, run)]);
  await expect(saveTask(table, aTask(run, 'a'), undefined, 0, [checkRun(run)])).rejects.toThrow(WriteConflict);
});

test("a task's launch is noted once, and struck off once", async () => {
  const idle = aTask(aRun(randomUUID()), 'a');
  const launched = { ...idle, launch: { since: 0, deaths: 0 } };
  expect(await twice(derivedChanges(launchItems, launched, idle))).toEqual([true, false]);
  expect(await twice(derivedChanges(launchItems, idle, launched))).toEqual([true, false]);
});

test("a key's run is noted once", async () => {
  const run = { ...aRun(randomUUID()), key: 'orders.csv', start: { by: 'trigger' } };
  expect(await twice(keyChanges(run))).toEqual([true, false]);
});

test('two runs of different dates cannot both be the first of a key', async () => {
  const run = { ...aRun(randomUUID()), key: 'orders.csv', start: { by: 'event' } };
  const claim = (runId) => wonRace(table.commit(keyChanges({ ...run, runId })));
  expect([await claim('first'), await claim('second')]).toEqual([true, false]);
});

test("two runs cannot both take a dag's last slot", async () => {
  const state = { dag: randomUUID(), paused: false, active: [], queued: 0, highWater: 0, schedule: '' };
  const take = (date) => wonRace(table.commit([putDagState({ ...state, active: [date] }, undefined)]));
  expect([await take('first'), await take('second')]).toEqual([true, false]);
  expect(await getDagState(table, state.dag)).toMatchObject({ active: ['first'] });
});

test('a run cannot join the queue twice', async () => {
  const run = { ...aRun(randomUUID()), state: 'pending' };
  expect(await twice(queueChanges(run, undefined))).toEqual([true, false]);
});

test('a resource lock cannot be freed twice', async () => {
  const run = await storedRun();
  const holder = await saveTask(table, withIntent(aTask(run, 'a'), run.dag), undefined);
  expect(await twice(derivedChanges(lockItems, { ...holder, intent: undefined }, holder))).toEqual([true, false]);
});

test('an unanswered cancel is noted on its resource once, and struck off once', async () => {
  const settled = aTask(aRun(randomUUID()), 'a');
  const loose = { ...settled, requestsInFlight: [{ token: 'token', resourceLock: settled.dag, landsBy: 1 }] };
  expect(await twice(derivedChanges(lockItems, loose, settled))).toEqual([true, false]);
  expect(await twice(derivedChanges(lockItems, settled, loose))).toEqual([true, false]);
});

test('two tasks cannot take the same pool slot, and it cannot be freed twice', async () => {
  const run = aRun(randomUUID());
  const [first, second] = ['a', 'b'].map((id) => {
    const task = withIntent(aTask(run, id));
    return { ...task, intent: { ...task.intent, poolSlot: { pool: run.dag, index: 0 } } };
  });
  await table.commit(derivedChanges(poolSlotItems, first, undefined));
  await expect(table.commit(derivedChanges(poolSlotItems, second, undefined))).rejects.toThrow(WriteConflict);
  expect(await listHolders(table, run.dag)).toMatchObject([{ task: 'a' }]);
  expect(await twice(derivedChanges(poolSlotItems, { ...first, intent: undefined }, first))).toEqual([true, false]);
});

test("a later layout's census of the pools is neither replaced nor removed from an old reading", async () => {
  const census = (layout) => ({ layout, since: 1, takenAt: 1, moves: [] });
  await table.commit([putCensus(census('first'), undefined)]);
  const read = await getCensus(table);
  await table.commit([putCensus(census('second'), read)]);
  for (const late of [putCensus(census('first'), read), removeCensus(read)])
    await table.commit([late]).catch(ignoreConflict);
  expect(await getCensus(table)).toMatchObject({ layout: 'second' });
});

describe('a rename does not lose a submit that was stored after it read', () => {
  test.for(['old', 'new'])('under the %s id', async (id) => {
    const run = await storedRun();
    const stored = (task) => saveTask(table, aTask(run, task), undefined);
    const read = { old: await stored('old'), new: await stored('new') };
    const { intent } = await saveTask(table, withIntent(read[id]), read[id]);
    await expect(table.commit(moveTask({ ...read.old, task: 'new' }, read.old, read.new))).rejects.toThrow(
      WriteConflict,
    );
    expect(await getTask(table, read[id])).toMatchObject({ intent: { key: intent.key } });
  });
});

test("putting an earlier release's run into the index does not undo its stop", async () => {
  const run = aRun(randomUUID());
  await table.commit([{ ...putRun(run, undefined), marks: undefined }]);
  const { changes } = await indexingChanges(table, run.dag, { limit: 1 });
  const before = await getRun(table, run);
  await table.commit([putRun({ ...before, stop: { id: 'stop', at: 1 } }, before)]);
  await expect(table.commit(changes)).rejects.toThrow(WriteConflict);
  expect(await getRun(table, run)).toMatchObject({ stop: { id: 'stop' } });
});

test('a slow sweep does not set the progress of indexing back', async () => {
  const reached = (after) => putIndexProgress({ dags: [{ dag: 'd', passes: [], after }] }, undefined);
  for (const date of ['2026-03-02', '2026-03-01']) await table.commit([reached(date)]).catch(ignoreConflict);
  expect(await getIndexProgress(table)).toMatchObject({ dags: [{ after: '2026-03-02' }] });
});

test('a graph that two runs store at once is written once', async () => {
  const graph = Array.from({ length: 20 }, () => ({ id: randomUUID(), after: [] }));
  const itemNow = () => table.get(z.object({}), graphItem(graph).key);
  const aNewRun = () => [putRun({ ...aRun(randomUUID()), graph }, undefined)];
  const firstWrite = {};
  const slow = overtakenBy(async () => {
    await table.commit(aNewRun());
    firstWrite.rev = (await itemNow()).rev;
  });
  expect(await slow.commit(aNewRun())).toEqual(expect.any(String));
  expect((await itemNow()).rev).toBe(firstWrite.rev);
});

test('of two deliveries of the same code only the first may begin, and its end is written once', async () => {
  const key = randomUUID();
  const won = await winCodeClaim(table, key, { claimedAt: 1 });
  expect(await winCodeClaim(table, key, { claimedAt: 2 })).toBeUndefined();
  for (const endedAt of [3, 4]) await endCodeClaim(table, key, won, { claimedAt: 1, endedAt });
  expect(await getCodeClaim(table, key)).toMatchObject({ claimedAt: 1, endedAt: 3 });
});

test.for([
  { item: 'a request that code stop', store: askCodeToStop, keyOf: (id) => ({ pk: `code#${id}`, sk: 'stop' }) },
  { item: 'a known address', store: storeAddress, keyOf: (id) => ({ pk: 'addresses', sk: id }) },
])('$item keeps its first time', async ({ store, keyOf }) => {
  const id = randomUUID();
  for (const at of [1, 2]) await store(table, id, at);
  expect(await table.get(z.object({ at: z.number() }), keyOf(id))).toMatchObject({ at: 1 });
});

test("a waiter's new park is neither replaced nor removed from an old reading", async () => {
  const waiter = { queue: { kind: 'pool', name: randomUUID() }, dag: 'd', runId: '2026-03-01', task: 'a' };
  await saveWaiter(table, waiter, undefined);
  const read = await getWaiter(table, waiter);
  await saveWaiter(table, { ...waiter, token: 'parked' }, read);
  await expect(saveWaiter(table, { ...waiter, woken: true }, read)).rejects.toThrow(WriteConflict);
  await expect(removeWaiter(table, read)).rejects.toThrow(WriteConflict);
  expect(await getWaiter(table, waiter)).toMatchObject({ token: 'parked' });
});

test('a slow webhook does not set back when its vendor was last heard', async () => {
  await noteHeard(
    overtakenBy(() => noteHeard(table, 'dbt', 2 * MINUTE)),
    'dbt',
    MINUTE,
  );
  expect(await listHeard(table)).toMatchObject([{ at: 2 * MINUTE }]);
});

test('a dispatch that read a backfill before its cancel does not move the cursor', async () => {
  const before = await storedBackfill();
  await table.commit(await putBackfill(table, { ...before, cancelling: true }, before));
  await expect(table.commit(await putBackfill(table, { ...before, cursor: { position: 1 } }, before))).rejects.toThrow(
    WriteConflict,
  );
});

test("a date's outcome is written once", async () => {
  const { dag, id } = await storedBackfill();
  for (const state of ['succeeded', 'failed']) {
    const before = await getBackfill(table, { dag, id });
    await table
      .commit(await putBackfill(table, before, before, [{ dag, id, position: 0, state }]))
      .catch(ignoreConflict);
  }
  expect(await listDateOutcomes(table, { dag, id }, 1)).toMatchObject([{ state: 'succeeded' }]);
});

test("the late end of a backfill does not free the next one's lock", async () => {
  const first = await storedBackfill();
  const ending = await putBackfill(table, { ...first, state: 'succeeded' }, first);
  await table.commit(ending);
  await storedBackfill(first.dag, 'two');
  // The backfill's own revision would also refuse the whole write, so the lock's part is sent alone.
  await expect(table.commit(ending.slice(-1))).rejects.toThrow(WriteConflict);
  expect(await getBackfillLock(table, first.dag)).toMatchObject({ id: 'two', held: true });
});

test('an alert that waits to be sent is not replaced', async () => {
  const id = randomUUID();
  for (const subject of ['first', 'second'])
    await table.commit([putAlert({ id, at: 1, subject, message: '' })]).catch(ignoreConflict);
  expect(await listAlerts(table)).toMatchObject([{ subject: 'first' }]);
});

describe('a destination', () => {
  const aDestination = () => ({ kind: 'slack', credentials: randomUUID() });
  const about = {
    name: 'relatch',
    dag: 'd',
    runId: '2026-03-01',
    logicalDate: '2026-03-01',
    state: 'failed',
    error: null,
    execution: null,
  };
  const alert = (id) => ({
    version: 1,
    id,
    event: 'run_failed',
    ...about,
    failedTasks: 0,
    tasks: [],
    continueWith: '',
  });

  test('has an alert queued once', async () => {
    const queued = [{ to: aDestination(), at: 1, alert: alert('one') }];
    expect(await twice(putCopies({ queued }))).toEqual([true, false]);
  });

  test('loses no alert to a poster that another has overtaken', async () => {
    const to = aDestination();
    const [first, second] = ['one', 'two'].map((id) => ({ to, at: 1, alert: alert(id) }));
    await table.commit(putCopies({ queued: [first, second] }));
    await removeQueuedAlerts(table, [first]);
    await removeQueuedAlerts(table, [first, second]);
    expect(await listQueuedAlerts(table, to, 2)).toMatchObject([{ alert: { id: 'two' } }]);
  });

  test('has one poster at a time', async () => {
    const to = aDestination();
    for (const busyUntil of [1, 2]) await saveDelivery(table, to, { busyUntil, summaries: [] }).catch(ignoreConflict);
    expect(await getDelivery(table, to)).toMatchObject({ busyUntil: 1 });
  });
});

test("a task's durations are not replaced from an old reading", async () => {
  const key = { dag: randomUUID(), task: 'a' };
  const overtaken = overtakenBy(() => updateTaskHistory(table, key, () => ({ seconds: [1, 2] })));
  await updateTaskHistory(overtaken, key, () => ({ seconds: [3] }));
  expect((await getTaskHistory(table, key)).seconds).toEqual([1, 2]);
});

test("two people's actions at once are both in the history", async () => {
  const subject = { dag: randomUUID() };
  const actionBy = (by) => ({ at: 0, by, operation: 'pause', details: {}, requestId: by });
  const list = (...query) => table.list(...query).finally(() => addAction(table, subject, actionBy('first')));
  await addAction(Object.assign(Object.create(table), { list }), subject, actionBy('second'));
  expect(await listActions(table, subject, 10)).toMatchObject([{ by: 'second' }, { by: 'first' }]);
});

test('a second delivery of an event cannot give it another run', async () => {
  const taking = (runId) => table.commit([putTakenEvent({ dag: 'taken', runId }, 'event', { body: {} })]);
  await taking('first');
  await expect(taking('second')).rejects.toThrow(WriteConflict);
});

test('of two deliveries that keep one event or tell of it, and of two that remove it, only one goes through', async () => {
  const kept = { dag: randomUUID(), id: 'event', at: 0, error: { name: 'InvalidInput', message: '' }, body: {} };
  await table.commit([putKeptEvent(kept, undefined), putLastTold(kept.dag, 1, undefined)]);
  await expect(table.commit([putKeptEvent({ ...kept, at: 2 }, undefined)])).rejects.toThrow(WriteConflict);
  await expect(table.commit([putLastTold(kept.dag, 2, undefined)])).rejects.toThrow(WriteConflict);
  expect([await getKeptEvent(table, kept.dag, kept.id), await getLastTold(table, kept.dag)]).toMatchObject([
    { at: 0 },
    { at: 1 },
  ]);

  await table.commit([removeKeptEvent(kept)]);
  await expect(table.commit([removeKeptEvent(kept)])).rejects.toThrow(WriteConflict);
});

test('a list that is stored already is not written again', async () => {
  const values = [randomUUID()];
  const list = await putList(table, values, 0);
  const chunks = () => table.list(z.object({}), `list#${list.id}`);
  const before = await chunks();
  await putList(table, values, 0);
  expect([await chunks(), await getListValue(table, list, 0)]).toEqual([before, values[0]]);
});
