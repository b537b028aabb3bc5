import { randomUUID } from 'node:crypto';
import { PutItemCommand } from '@aws-sdk/client-dynamodb';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { keyedRunId } from '../../lib/model/run/ids.js';
import { listAlerts, putAlert, removeAlert } from '../../lib/store/alerts.js';
import {
  createBackfill,
  getBackfill,
  getBackfillLock,
  listDateOutcomes,
  listOpenBackfills,
  putBackfill,
} from '../../lib/store/backfills.js';
import { put } from '../../lib/store/changes.js';
import { WriteConflict, wonRace } from '../../lib/store/conflicts.js';
import { firstQueued, queueChanges } from '../../lib/store/dags.js';
import { listLaunched } from '../../lib/store/launches.js';
import { getClaim, getLockHolder } from '../../lib/store/resource-locks.js';
import {
  checkRun,
  getNextRun,
  getPreviousRun,
  getRun,
  listOpenRuns,
  listRunsBefore,
  putRun,
} from '../../lib/store/runs.js';
import { Table } from '../../lib/store/table.js';
import { getTask, saveTask } from '../../lib/store/tasks.js';
import { aBackfill, aRun, aTask, withIntent, withJob } from './records.js';

const anything = z.looseObject({});

/** What the store promises, for any DynamoDB. `connect` gives a new client and the name of a table that tests share. */
export function storePromises(connect) {
  function open({ resend = false } = {}) {
    const { client, name } = connect();
    // What the SDK does when a reply is lost: the same request arrives again, and only the second answer is seen.
    const twice = (next) => (args) => next(args).then(() => next(args));
    if (resend) client.middlewareStack.add(twice, { step: 'initialize' });
    return { client, name, table: new Table(client, name), id: randomUUID() };
  }

  async function withRun() {
    const opened = open();
    const run = aRun(opened.id);
    await opened.table.commit([putRun(run, undefined)]);
    return { ...opened, run: await getRun(opened.table, run), task: (id) => aTask(run, id) };
  }

  test('a record comes back as it was written, whatever numbers and keys a user put in it', async () => {
    const { table, id } = open();
    const record = { big: 1e300, tiny: 1e-200, '': '', 'a.b': [null, { '#': '日本語 🎉 \u0000' }] };
    const rev = await table.commit([put({ pk: id, sk: 'a' }, record, undefined)]);
    expect(await table.get(anything, { pk: id, sk: 'a' })).toEqual({ ...record, rev });
  });

  test('of two writers who read the same thing, or nothing, only the first wins', async () => {
    const { table, id } = open();
    const write = (by, before) => table.commit([put({ pk: id, sk: 'a' }, { by }, before)]);
    const rev = await write('first', undefined);
    await expect(write('second', undefined)).rejects.toThrow(WriteConflict);
    expect(await write('third', { rev })).toBeDefined();
    await expect(write('fourth', { rev })).rejects.toThrow(WriteConflict);
    expect(await table.get(anything, { pk: id, sk: 'a' })).toMatchObject({ by: 'third' });
  });

  test('a write that the SDK resends does not lose to itself', async () => {
    const { table, id } = open({ resend: true });
    const rev = await table.commit([put({ pk: id, sk: 'a' }, {}, undefined)]);
    expect(rev).toBeDefined();
    expect(await table.commit([put({ pk: id, sk: 'a' }, {}, { rev })])).toBeDefined();
    expect(await table.commit(['b', 'c'].map((sk) => put({ pk: id, sk }, {}, undefined)))).toBeDefined();
  });

  test('a transaction with one stale item writes nothing', async () => {
    const { table, id } = open();
    await table.commit([put({ pk: id, sk: 'b' }, {}, undefined)]);
    await expect(table.commit(['a', 'b', 'c'].map((sk) => put({ pk: id, sk }, {}, undefined)))).rejects.toThrow(
      WriteConflict,
    );
    expect(await table.list(anything, id)).toHaveLength(1);
  });

  test('a list is whole across pages, and keeps its order, its ends and its limit', async () => {
    const { table, id } = open();
    const keys = ['a', 'b', 'c', 'd', 'e'];
    for (const sk of keys) await table.commit([put({ pk: id, sk }, { sk, filler: 'x'.repeat(350_000) }, undefined)]);
    const list = async (range?) => (await table.list(anything, id, range)).map(({ sk }) => sk).join('');
    expect(await list()).toBe('abcde');
    expect(await list({ backwards: true, limit: 4 })).toBe('edcb');
    expect(await list({ from: 'b', to: 'c' })).toBe('bc');
  });

  test('an item of a newer format is an error, never an absence', async () => {
    const { table, client, name, id } = open();
    await client.send(
      new PutItemCommand({ TableName: name, Item: { pk: { S: id }, sk: { S: 'a' }, version: { N: '99' } } }),
    );
    const refusal = { name: 'NewerFormat', message: expect.stringMatching(/version 99.*Upgrade Relatch/) };
    await expect(table.get(anything, { pk: id, sk: 'a' })).rejects.toMatchObject(refusal);
    await expect(table.list(anything, id)).rejects.toMatchObject(refusal);
    await expect(table.commit([put({ pk: id, sk: 'a' }, {}, undefined)])).rejects.toThrow(WriteConflict);
  });

  test('a run is in the index of open work, with its execution, until it is over', async () => {
    const { table, run } = await withRun();
    const listed = async () => (await listOpenRuns(table)).filter(({ dag }) => dag === run.dag);
    expect(await listed()).toEqual([{ dag: run.dag, runId: run.runId, execution: run.execution.arn }]);
    await table.commit([putRun({ ...run, state: 'succeeded' }, run)]);
    expect(await listed()).toEqual([]);
  });

  test('the runs before a date come newest first, without that date', async () => {
    const { table, id } = open();
    const dates = [1, 2, 3, 4].map((day) => `2026-03-0${day}T00:00:00Z`);
    await table.commit(dates.map((date) => putRun(aRun(id, date), undefined)));
    expect((await listRunsBefore(table, id, 2, dates[3])).map((run) => run.logicalDate)).toEqual([dates[2], dates[1]]);
  });

  test("a run with a key is listed after its date's own, and is no date's previous or next run", async () => {
    const { table, id } = open();
    const [first, second] = [1, 2].map((day) => aRun(id, `2026-03-0${day}T00:00:00Z`));
    const keyed = { ...first, runId: keyedRunId(first.logicalDate, 'key'), key: 'key' };
    await table.commit([first, second, keyed].map((run) => putRun(run, undefined)));
    expect(await listRunsBefore(table, id, 5)).toMatchObject([second, keyed, first]);
    expect(await getPreviousRun(table, second)).toMatchObject(first);
    expect(await getNextRun(table, first)).toMatchObject(second);
  });

  test('a task is listed as launched exactly while its record has a launch', async () => {
    const { table, run, task } = await withRun();
    const launch = { since: 0, deaths: 0 };
    await saveTask(table, task('a'), undefined);
    const launched = await saveTask(table, { ...task('b'), launch }, undefined);
    const replaced = await saveTask(table, { ...launched, launch: { ...launch, deaths: 1 } }, launched);
    expect(await listLaunched(table, run, 10)).toEqual(['b']);
    await saveTask(table, { ...replaced, launch: undefined }, replaced);
    expect(await listLaunched(table, run, 10)).toEqual([]);
  });

  test('a run has a place in the queue exactly while it is pending, and the oldest is first', async () => {
    const { table, id } = open();
    const [early, late] = [1, 2].map((day) => ({ ...aRun(id, `2026-03-0${day}T00:00:00Z`), state: 'pending' }));
    for (const run of [late, early]) await table.commit(queueChanges(run, undefined));
    expect(await firstQueued(table, id, 'schedule')).toBeUndefined();
    expect(await firstQueued(table, id, 'hand')).toMatchObject({ runId: early.runId });
    const start = () => wonRace(table.commit(queueChanges({ ...early, state: 'running' }, early)));
    expect([await start(), await start()]).toEqual([true, false]);
    expect(await firstQueued(table, id, 'hand')).toMatchObject({ runId: late.runId });
  });

  test('once a run has a stop stored, a writer who read it before can neither launch a task nor win a send', async () => {
    const { table, run, task } = await withRun();
    const saveAsRead = (record, before) => saveTask(table, record, before, 0, [checkRun(run)]);
    const taken = await saveAsRead(task('a'), undefined);
    expect(taken).toBeDefined();
    await table.commit([putRun({ ...run, stop: { id: 'stop', at: 1 } }, run)]);
    await expect(saveAsRead({ ...task('b'), launch: { since: 0, deaths: 0 } }, undefined)).rejects.toThrow(
      WriteConflict,
    );
    await expect(saveAsRead(withIntent(taken), taken)).rejects.toThrow(WriteConflict);
    expect(await listLaunched(table, run, 10)).toEqual([]);
    expect(await getTask(table, taken)).toEqual(taken);
  });

  test('one task at a time has a resource lock, storing the id frees it, and no other task can claim that job', async () => {
    const { table, id, task } = await withRun();
    const first = await saveTask(table, withIntent(task('a'), id), undefined);
    await expect(saveTask(table, withIntent(task('b'), id), undefined)).rejects.toThrow(WriteConflict);
    expect(await getLockHolder(table, id)).toMatchObject({ task: 'a' });

    await saveTask(table, withJob(first, '7'), first);
    expect(await getLockHolder(table, id)).toBeUndefined();

    const second = await saveTask(table, withIntent(task('b'), id), undefined);
    await expect(saveTask(table, withJob(second, '7'), second)).rejects.toThrow(WriteConflict);
    expect(await getClaim(table, id, '7')).toMatchObject({ task: 'a' });
    expect(await getLockHolder(table, id)).toMatchObject({ task: 'b' });
  });

  test("a backfill that loses the dag's lock leaves nothing, and the write that ends the winner frees the lock", async () => {
    const { table, id } = open();
    const [winner, loser] = [aBackfill(id, 'one'), aBackfill(id, 'two')];
    expect(await table.commit(createBackfill(winner, undefined))).toBeDefined();
    await expect(table.commit(createBackfill(loser, undefined))).rejects.toThrow(WriteConflict);
    expect(await getBackfill(table, loser)).toBeUndefined();
    expect(await listOpenBackfills(table)).toContainEqual(expect.objectContaining({ dag: id, id: 'one' }));

    const outcome = { dag: id, id: 'one', position: 0, state: 'succeeded' };
    const before = await getBackfill(table, winner);
    await table.commit(await putBackfill(table, { ...before, state: 'succeeded' }, before, [outcome]));

    const lock = await getBackfillLock(table, id);
    expect(lock).toMatchObject({ id: 'one', held: false });
    expect(await listDateOutcomes(table, winner, 1)).toMatchObject([outcome]);
    expect((await listOpenBackfills(table)).filter(({ dag }) => dag === id)).toEqual([]);
    expect(await table.commit(createBackfill(loser, lock))).toBeDefined();
  });

  test('an alert is kept until it is removed, which succeeds once', async () => {
    const { table, id } = open();
    const alert = { id, at: 1, subject: 's', message: 'm' };
    await table.commit([putAlert(alert)]);
    expect(await listAlerts(table)).toMatchObject([alert]);
    expect(await table.commit([removeAlert(alert)])).toBeDefined();
    await expect(table.commit([removeAlert(alert)])).rejects.toThrow(WriteConflict);
  });
}
