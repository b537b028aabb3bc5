import { type BackfillSummary, backfillSummary } from '../model/backfill/documents.js';
import type { Deployment } from '../model/format/api.js';
import type { RunRecord, RunState, TaskState } from '../model/format/records.js';
import { taskStatesOf } from '../model/run/run.js';
import { runSeconds } from '../model/run/took.js';
import { formatInstant, instantOrNull } from '../model/time/time.js';
import { timetable } from '../model/time/timetable.js';
import { getLatestBackfill } from '../store/backfills.js';
import { getDagState } from '../store/dags.js';
import { listRunsBefore } from '../store/runs.js';
import type { Table } from '../store/table.js';
import { listTasks } from '../store/tasks.js';

export type DeployedDag = Deployment['dags'][number];

export interface DagSummary extends Pick<DeployedDag, 'id' | 'timeZone' | 'params' | 'maxActiveRuns' | 'tasks'> {
  schedule: string | null;
  /** Given for a paused dag too. */
  nextTick: string | null;
  paused: boolean;
  /** The latest logical dates, newest first. */
  recent: { logicalDate: string; state: RunState }[];
  /** The active backfill, else the latest. */
  backfill: BackfillSummary | null;
}

export interface RunSummary {
  logicalDate: string;
  state: RunState;
  startedBy: RunRecord['start']['by'];
  startedAt: string;
  endedAt: string | null;
  seconds: number | null;
  taskStates: Record<string, TaskState>;
}

export interface RunsPage {
  dag: string;
  /** Newest first. */
  runs: RunSummary[];
  /** The `before` of the next, older page; null on the last. */
  next: string | null;
}

const RECENT_RUNS = 10;

export async function readDagSummary(table: Table, dag: DeployedDag, now: number): Promise<DagSummary> {
  const { id, schedule, timeZone, params, maxActiveRuns, tasks } = dag;
  const [state, runs, backfill] = await Promise.all([
    getDagState(table, id),
    listRunsBefore(table, id, RECENT_RUNS),
    getLatestBackfill(table, id),
  ]);
  const after = Math.max(now, (dag.startDate ?? 0) - 1);
  const next = schedule === undefined ? undefined : timetable(schedule, timeZone).next(after);
  return {
    id,
    schedule: schedule ?? null,
    timeZone,
    nextTick: instantOrNull(next),
    paused: state?.paused ?? dag.startPaused ?? false,
    params,
    maxActiveRuns,
    tasks,
    recent: runs.map(({ logicalDate, state }) => ({ logicalDate, state })),
    backfill: backfill ? backfillSummary(backfill) : null,
  };
}

/** One query, and one more for each run that is still open, however many runs are stored. */
export async function readRunsPage(table: Table, dag: string, limit: number, before?: string): Promise<RunsPage> {
  const found = await listRunsBefore(table, dag, limit + 1, before);
  const runs = await Promise.all(found.slice(0, limit).map((run) => readRunSummary(table, run)));
  return { dag, runs, next: found.length > limit ? (runs.at(-1)?.logicalDate ?? null) : null };
}

async function readRunSummary(table: Table, run: RunRecord): Promise<RunSummary> {
  return {
    logicalDate: run.logicalDate,
    state: run.state,
    startedBy: run.start.by,
    startedAt: formatInstant(run.beganAt ?? run.start.at),
    endedAt: instantOrNull(run.endedAt),
    seconds: runSeconds(run),
    taskStates: run.taskStates ?? taskStatesOf(run, await listTasks(table, run)),
  };
}
