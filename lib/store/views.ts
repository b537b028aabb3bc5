import { ticksOf } from '../model/backfill/backfill.js';
import { chooseForDate } from '../model/backfill/dates.js';
import { type BackfillDocument, backfillDocument } from '../model/backfill/documents.js';
import { checkReplacementsAreAsked, type DatePlan, dryRunDocument, planDate } from '../model/backfill/dry-run.js';
import { isItem, nodeIdOf } from '../model/dag/ids.js';
import { Refusal, refusal } from '../model/errors.js';
import type { BackfillRecord } from '../model/format/backfill-record.js';
import type { RunKey } from '../model/format/common.js';
import type { RunRecord } from '../model/format/run-record.js';
import type { TaskRecord } from '../model/format/task-record.js';
import type { JsonObject } from '../model/json.js';
import { remedy } from '../model/remedies.js';
import { itemDocument, type RunDocument, requestOf, runDocument, withRequests } from '../model/run/documents.js';
import { executionDocument } from '../model/run/execution-output.js';
import { activeItemIds, everyState } from '../model/run/item-counts.js';
import { checkItemExists, itemStateIn, listOf } from '../model/run/items.js';
import { leaderOf } from '../model/run/nodes.js';
import { checkTaskInRun } from '../model/run/requests.js';
import { taskStateIn } from '../model/run/run.js';
import { isOver } from '../model/run/states.js';
import { countEach } from '../model/summaries.js';
import { getBackfill, getLatestBackfill, listDateOutcomes, type StoredBackfill } from './backfills.js';
import { getDagState } from './dags.js';
import { getEventOfRun } from './events.js';
import { getListValue } from './lists.js';
import { withWholeOutput } from './outputs.js';
import { amongRuns } from './periods.js';
import { getRun, listRunsBefore, type StoredRun } from './runs.js';
import type { Table } from './table.js';
import { eachItem, getTasks, listTasks } from './tasks.js';

// Reads that the handlers and the client share.

export async function requireRun(table: Table, key: RunKey): Promise<StoredRun> {
  const run = await getRun(table, key);
  if (run) return run;
  const listing = remedy('To list its runs', 'listRuns', { dag: key.dag });
  throw refusal('UnknownRun', `Dag "${key.dag}" has no run for ${key.runId}.`, listing);
}

/** Without an id: the active backfill, else the latest. */
export async function requireBackfill(table: Table, dag: string, id?: string | null): Promise<StoredBackfill> {
  const backfill = await (id ? getBackfill(table, { dag, id }) : getLatestBackfill(table, dag));
  if (backfill) return backfill;
  throw new Refusal('UnknownBackfill', `Dag "${dag}" has ${id ? `no backfill ${id}` : 'never had a backfill'}.`);
}

/** A dag that a deployment has removed keeps its runs, which can still be shown, cancelled and marked. */
export async function findRemovedDag(table: Table, id: string): Promise<{ id: string; timeZone: string } | undefined> {
  const [latest] = /^[\w-]{1,48}$/.test(id) ? await listRunsBefore(table, id, 1) : [];
  return latest && { id, timeZone: latest.calendar?.timeZone ?? 'UTC' };
}

export interface RunView {
  /** With what each task sent. */
  requests?: boolean;
  /** With all of each large output, and not only the fields that fit its record. */
  wholeOutputs?: boolean;
  /** With every item of each mapped task, and not only their counts. */
  items?: boolean;
}

export async function viewRun(table: Table, run: RunRecord, view: RunView = {}): Promise<RunDocument> {
  const dagState = run.state === 'pending' ? await getDagState(table, run.dag) : undefined;
  const stored = await listTasks(table, run);
  const tasks = view.wholeOutputs ? await Promise.all(stored.map((task) => withWholeOutput(table, task))) : stored;
  const event = view.wholeOutputs ? await getEventOfRun(table, run) : undefined;
  const active = view.items ? [] : await getTasks(table, run, activeItemIds(run, tasks));
  const document = {
    ...runDocument(run, [...tasks, ...active.filter((item) => item !== undefined)], dagState),
    ...(event && { event }),
  };
  for (const [id, task] of Object.entries(document.tasks).filter(([, { counts }]) => view.items && counts)) {
    task.items = [];
    for await (const item of viewItems(
      table,
      run,
      tasks.find((head) => head.task === id),
      view,
    ))
      task.items.push(item);
    task.counts = everyState(countEach(task.items.map(({ state }) => state)));
  }
  return view.requests ? withRequests(document, tasks) : document;
}

/** A mapped task's items in order, from an index on. */
export async function* viewItems(table: Table, run: RunRecord, head: TaskRecord | undefined, view: RunView, from = 0) {
  const list = listOf(run, head);
  if (!head || !list) return;
  for await (const { index, stored } of eachItem(table, head, list.size, from)) {
    const value = stored?.item?.list === list.id ? stored.item.value : await getListValue(table, list, index);
    const whole = stored && view.wholeOutputs ? await withWholeOutput(table, stored) : stored;
    const document = itemDocument(run, head, index, value, whole);
    yield view.requests ? { ...document, request: stored ? requestOf(stored) : null } : document;
  }
}

export async function viewForExecution(table: Table, run: RunRecord): Promise<RunDocument> {
  const dagState = run.state === 'pending' ? await getDagState(table, run.dag) : undefined;
  return executionDocument(run, await listTasks(table, run), dagState);
}

export async function viewBackfill(table: Table, backfill: BackfillRecord): Promise<BackfillDocument> {
  return backfillDocument(backfill, await listDateOutcomes(table, backfill, backfill.cursor.position));
}

/** What a planned backfill would do with each date. It writes nothing. */
export async function viewDryRun(
  table: Table,
  dag: { params: JsonObject },
  planned: BackfillRecord,
): Promise<BackfillDocument> {
  const dates: DatePlan[] = [];
  let tickBefore: number | undefined;
  for await (const date of amongRuns(table, { ...planned.plan, id: planned.dag }, ticksOf(planned.plan))) {
    const choice = chooseForDate(dag.params, planned, date, tickBefore);
    dates.push(planDate(dag.params, planned, date.period.logicalDate, choice));
    tickBefore = date.tick;
  }
  checkReplacementsAreAsked(planned, dates);
  return dryRunDocument(planned, dates);
}

/** The record of a task or an item that a person has named, and for an item its head and its list. */
export async function readNamedTask(table: Table, run: RunRecord, id: string) {
  checkTaskInRun(run, id);
  const [stored, head] = await getTasks(table, run, isItem(id) ? [id, nodeIdOf(id)] : [id]);
  checkItemExists(run, head, id, stored);
  return {
    id,
    stored,
    head,
    list: listOf(run, head),
    state: isItem(id) ? itemStateIn(run, head, stored) : taskStateIn(run, stored),
  };
}

/** The tasks that share a `forEach` are cancelled together, through their leader. */
export async function readTaskToCancel(table: Table, run: RunRecord, id: string) {
  const named = await readNamedTask(table, run, isItem(id) ? id : leaderOf(run, id));
  if (isItem(id) && isOver(named.state) && !named.stored?.cancel?.ofTask)
    throw new Refusal('NothingToCancel', `Item "${id}" has already ended as ${named.state}.`);
  return named;
}
