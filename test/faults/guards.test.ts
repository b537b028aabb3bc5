import { randomUUID } from 'node:crypto';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { afterAll, expect, test } from 'vitest';
import { startEngine } from '../../lib/local/engine.js';
import { ownerOf } from '../../lib/model/run/ownership.js';
import { listAlerts, putAlert } from '../../lib/store/alerts.js';
import {
  createBackfill,
  getBackfill,
  getBackfillLock,
  listDateOutcomes,
  putBackfill,
} from '../../lib/store/backfills.js';
import { getDagState, putDagState, queueChanges } from '../../lib/store/dags.js';
import { getRun, putRun } from '../../lib/store/runs.js';
import { Table } from '../../lib/store/table.js';
import { getLearned, getTask, saveTask, updateLearned } from '../../lib/store/tasks.js';
import { turnChanges } from '../../lib/store/turns.js';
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

test('a close that read the run before a stop does not undo the stop', async () => {
  const run = await storedRun();
  await table.commit([putRun({ ...run, stop: { id: 'stop', at: 1 } }, run)]);
  expect(await table.commit([putRun({ ...run, state: 'succeeded' }, run)])).toBeUndefined();
});

test("a late write of a task does not erase its job's id", async () => {
  const run = await storedRun();
  const sending = await saveTask(table, withIntent(aTask(run, 'a', ownerOf(run))), undefined);
  await saveTask(table, withJob(sending, '7'), sending);
  expect(await saveTask(table, { ...sending, intent: undefined }, sending)).toBeUndefined();
  expect(await getTask(table, sending)).toMatchObject({ attempt: { jobId: '7' } });
});

test("two runs cannot both take a dag's last slot", async () => {
  const state = { dag: randomUUID(), paused: false, active: [], queued: 0, highWater: 0, schedule: '' };
  const take = (date) => table.commit([putDagState({ ...state, active: [date] }, undefined)]);
  expect([await take('first'), await take('second')]).toEqual([expect.any(String), undefined]);
  expect(await getDagState(table, state.dag)).toMatchObject({ active: ['first'] });
});

test('a run cannot join the queue twice', async () => {
  const run = { ...aRun(randomUUID()), state: 'pending' };
  const join = () => table.commit(queueChanges(run, undefined));
  expect([await join(), await join()]).toEqual([expect.any(String), undefined]);
});

test('a turn cannot be freed twice', async () => {
  const run = await storedRun();
  const holder = await saveTask(table, withIntent(aTask(run, 'a', ownerOf(run)), run.dag), undefined);
  const free = () => table.commit(turnChanges({ ...holder, intent: undefined }, holder));
  expect([await free(), await free()]).toEqual([expect.any(String), undefined]);
});

test('a dispatch that read a backfill before its cancel does not move the cursor', async () => {
  const before = await storedBackfill();
  await table.commit(await putBackfill(table, { ...before, cancelling: true }, before));
  expect(await table.commit(await putBackfill(table, { ...before, cursor: { position: 1 } }, before))).toBeUndefined();
});

test("a date's outcome is written once", async () => {
  const { dag, id } = await storedBackfill();
  for (const state of ['succeeded', 'failed']) {
    const before = await getBackfill(table, { dag, id });
    await table.commit(await putBackfill(table, before, before, [{ dag, id, position: 0, state }]));
  }
  expect(await listDateOutcomes(table, { dag, id }, 1)).toMatchObject([{ state: 'succeeded' }]);
});

test("the late end of a backfill does not free the next one's lock", async () => {
  const first = await storedBackfill();
  const ending = await putBackfill(table, { ...first, state: 'succeeded' }, first);
  await table.commit(ending);
  await storedBackfill(first.dag, 'two');
  // The backfill's own revision would also refuse the whole write, so the lock's part is sent alone.
  expect(await table.commit(ending.slice(-1))).toBeUndefined();
  expect(await getBackfillLock(table, first.dag)).toMatchObject({ id: 'two', held: true });
});

test('an alert that waits to be sent is not replaced', async () => {
  const id = randomUUID();
  for (const subject of ['first', 'second']) await table.commit([putAlert({ id, at: 1, subject, message: '' })]);
  expect(await listAlerts(table)).toMatchObject([{ subject: 'first' }]);
});

test("a task's durations are not replaced from an old reading", async () => {
  const key = { dag: randomUUID(), task: 'a' };
  const overtaken = {
    get: (...query) => table.get(...query).finally(() => updateLearned(table, key, () => ({ seconds: [1, 2] }))),
    commit: (changes) => table.commit(changes),
  };
  await updateLearned(overtaken, key, () => ({ seconds: [3] }));
  expect((await getLearned(table, key)).seconds).toEqual([1, 2]);
});
