import {
  type BackfillDocument,
  backfillDocument,
  type DatePlan,
  dryRunDocument,
  planDate,
} from '../model/backfill/documents.js';
import { Refusal } from '../model/errors.js';
import type { BackfillRecord, RunKey, RunRecord } from '../model/format/records.js';
import type { JsonObject } from '../model/json.js';
import { dayUnderOtherSchedule } from '../model/run/calendar.js';
import { type RunDocument, runDocument, withRequests } from '../model/run/documents.js';
import { DAY, formatInstant } from '../model/time/time.js';
import { getLatestBackfill, listDateOutcomes, type StoredBackfill } from './backfills.js';
import { getDagState } from './dags.js';
import { getRun, listRuns, type StoredRun } from './runs.js';
import type { Table } from './table.js';
import { listTasks } from './tasks.js';

// Reads that the handlers and the client share.

export async function requireRun(table: Table, key: RunKey): Promise<StoredRun> {
  const run = await getRun(table, key);
  if (run) return run;
  throw new Refusal(
    'UnknownRun',
    `Dag "${key.dag}" has no run for ${key.logicalDate}. To list its runs: relatch runs ${key.dag}`,
  );
}

export async function requireBackfill(table: Table, dag: string): Promise<StoredBackfill> {
  const backfill = await getLatestBackfill(table, dag);
  if (backfill) return backfill;
  throw new Refusal('UnknownBackfill', `Dag "${dag}" has never had a backfill.`);
}

export async function viewRun(table: Table, run: RunRecord, { requests = false } = {}): Promise<RunDocument> {
  const dagState = run.state === 'pending' ? await getDagState(table, run.dag) : undefined;
  const tasks = await listTasks(table, run);
  const document = runDocument(run, tasks, dagState);
  return requests ? withRequests(document, tasks) : document;
}

export async function viewBackfill(table: Table, backfill: BackfillRecord): Promise<BackfillDocument> {
  return backfillDocument(backfill, await listDateOutcomes(table, backfill, backfill.cursor.position));
}

const PAGE = 1000;

/** What a planned backfill would do with each date. It writes nothing. */
export async function viewDryRun(
  table: Table,
  dag: { params: JsonObject; tasks: readonly unknown[] },
  planned: BackfillRecord,
) {
  const dates = new Map<string, DatePlan>();
  const movedDays = new Set<string>();
  const { plan } = planned;
  const end = plan.last + DAY;
  for (let from: number | undefined = Math.max(0, plan.first - DAY); from !== undefined && from <= end; ) {
    const range = { from: formatInstant(from), to: formatInstant(end), limit: PAGE };
    const page: RunRecord[] = await listRuns(table, planned.dag, range);
    for (const run of page) {
      dates.set(run.logicalDate, planDate(dag.params, planned, run));
      const day = dayUnderOtherSchedule(run, plan);
      if (day !== undefined) movedDays.add(day);
    }
    const last = page[PAGE - 1];
    from = last && Date.parse(last.logicalDate) + 1000;
  }
  return dryRunDocument(planned, dag.tasks.length, dates, movedDays);
}
