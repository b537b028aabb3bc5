import { deadlineOf, lastDueTick } from '../../model/alerts/late.js';
import type { RunState } from '../../model/format/common.js';
import type { RunRecord } from '../../model/format/run-record.js';
import { periodAt } from '../../model/run/calendar.js';
import { type Concern, failureIn, overrunIn } from '../../model/run/concerns.js';
import { startedAtOf } from '../../model/run/duration.js';
import { isDismissed } from '../../model/run/states.js';
import { DAY, formatInstant } from '../../model/time/time.js';
import { findPeriod } from '../../store/periods.js';
import { DISMISSED, listStartKeys, runKeyIn } from '../../store/run-index.js';
import { getRun } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { listTasks } from '../../store/tasks.js';
import { type DagReading, type DagSummary, type DeployedDag, dagSummary, readDag } from './listings.js';

export interface DagOverview extends Omit<DagSummary, 'tasks'> {
  taskCount: number;
  concerns: Concern[];
}

export interface Overview {
  dags: DagOverview[];
}

const FAILURES_KEPT_FOR = 7 * DAY;

export async function readOverview(table: Table, deployed: DeployedDag[], now: number): Promise<Overview> {
  const read = async (dag: DeployedDag): Promise<DagOverview> => {
    const since = now - FAILURES_KEPT_FOR;
    const [reading, listed] = await Promise.all([
      readDag(table, dag.id),
      listStartKeys(table, dag.id, 'failed', { from: formatInstant(since) }),
    ]);
    const [failed, failedTask, late] = await Promise.all([
      readFailed(table, reading, listed, since),
      readFailedTask(table, reading.open),
      readLate(table, dag, reading, now),
    ]);
    const others = reading.open.filter(({ runId }) => runId !== late?.runId);
    const concerns = [failed, failedTask, late, overrunIn(others, reading.recent, now)];
    const { tasks, ...summary } = dagSummary(dag, reading, now);
    return { ...summary, taskCount: tasks.length, concerns: concerns.filter((concern) => concern !== undefined) };
  };
  return { dags: await Promise.all(deployed.map(read)) };
}

/** The failed runs that started since then, and the dag's latest run if it failed, however long ago. */
async function readFailed(table: Table, { recent, open }: DagReading, listed: string[], since: number) {
  const failed = recent.filter(
    (run, index) => run.state === 'failed' && !isDismissed(run) && (index === 0 || startedAtOf(run) >= since),
  );
  // The index lags, so a run that has just been read is the better witness.
  const known = new Set([...recent, ...open].map(({ runId }) => runId));
  const older = listed
    .filter((key) => !key.endsWith(DISMISSED))
    .map(runKeyIn)
    .filter(({ runId }) => !known.has(runId));
  const first = failed[0] ?? (older[0] && (await getRun(table, older[0])));
  if (first?.state !== 'failed' || isDismissed(first)) return undefined;
  return failureIn(first, await listTasks(table, first), failed.length + older.length);
}

async function readFailedTask(table: Table, open: RunRecord[]): Promise<Concern | undefined> {
  const going = open.filter(({ state, stop }) => state === 'running' && !stop);
  const failures = await Promise.all(going.map(async (run) => failureIn(run, await listTasks(table, run))));
  const [first, ...others] = failures.filter((failure) => failure !== undefined);
  return first && { ...first, runs: 1 + others.length };
}

/** By the rule of the `late` alert, whether or not the dag asks for that alert. */
async function readLate(
  table: Table,
  dag: DeployedDag,
  { state, open }: DagReading,
  now: number,
): Promise<Concern | undefined> {
  const { lateAfterSeconds } = dag;
  if (lateAfterSeconds === undefined || !state || state.paused) return undefined;
  const timed = { ...dag, lateAfterSeconds };
  const late: { runId: string; logicalDate: string; state: RunState | null; dueAt: number }[] = open
    .map((run) => ({
      runId: run.runId,
      logicalDate: run.logicalDate,
      state: run.state,
      dueAt: deadlineOf(timed, state, run) ?? Infinity,
    }))
    .filter(({ dueAt }) => dueAt <= now);
  const tick = state.scheduledSince === undefined ? undefined : lastDueTick(timed, state, now);
  if (tick && !(await findPeriod(table, dag, periodAt(dag, Date.parse(tick.logicalDate)))).run)
    late.push({ ...tick, runId: tick.logicalDate, state: null });
  const [first] = late;
  return first && { kind: 'late', ...first, dueAt: formatInstant(first.dueAt), runs: late.length };
}
