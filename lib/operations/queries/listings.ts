import { type BackfillSummary, backfillSummary } from '../../model/backfill/documents.js';
import type { Deployment } from '../../model/format/api.js';
import type { BackfillRecord } from '../../model/format/backfill-record.js';
import type { RunState, TaskState } from '../../model/format/common.js';
import type { DagState } from '../../model/format/dag-state.js';
import type { RunRecord } from '../../model/format/run-record.js';
import { periodAt } from '../../model/run/calendar.js';
import { runDocument } from '../../model/run/documents.js';
import { runSeconds, secondsOpen, startedAtOf } from '../../model/run/duration.js';
import { isKeyedRunId, typedRunId } from '../../model/run/ids.js';
import { RunsByPeriod } from '../../model/run/periods.js';
import { taskStatesOf } from '../../model/run/run.js';
import { nextTick, startsPaused } from '../../model/run/schedule.js';
import { isDismissed, isOver } from '../../model/run/states.js';
import { parseInstant } from '../../model/time/dates.js';
import { formatInstant, instantOrNull } from '../../model/time/time.js';
import { getLatestBackfill } from '../../store/backfills.js';
import { getDagState } from '../../store/dags.js';
import { getRun, listRunsBefore } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { listTasks } from '../../store/tasks.js';

/** One that is `removed` is in the deployment no longer, and is known only by its runs. */
export type DeployedDag = Deployment['dags'][number] & { removed?: true };

export interface DagSummary
  extends Pick<
    DeployedDag,
    'id' | 'tags' | 'timeZone' | 'params' | 'paramRules' | 'maxActiveRuns' | 'startOn' | 'tasks' | 'removed'
  > {
  description: string | null;
  schedule: string | null;
  /** Given for a paused dag too. */
  nextTick: string | null;
  paused: boolean;
  /** The latest logical dates, newest first. */
  recent: Pick<RunSummary, 'runId' | 'logicalDate' | 'key' | 'state' | 'startedAt' | 'seconds'>[];
  /** The run that has been running or queued the longest, and for how long. */
  open: (Pick<RunSummary, 'runId' | 'logicalDate' | 'key' | 'state' | 'startedAt'> & { seconds: number }) | null;
  /** The active backfill, else the latest. */
  backfill: BackfillSummary | null;
}

export interface RunSummary {
  runId: string;
  logicalDate: string;
  key: string | null;
  state: RunState;
  startedBy: RunRecord['start']['by'];
  startedAt: string;
  endedAt: string | null;
  seconds: number | null;
  taskStates: Record<string, TaskState>;
  /** Present while it is being cancelled. */
  stopping?: true;
  /** Present if a person has put its failure aside. */
  dismissed?: true;
  /** Present if any of its running tasks wait for something other than their own job. */
  waitingTasks?: string[];
}

export interface RunsPage {
  dag: string;
  /** Newest first. */
  runs: RunSummary[];
  /** The `before` of the next, older page; null on the last. */
  next: string | null;
}

const RECENT_RUNS = 10;

/** What is read of a dag, whatever the length of its history. */
export interface DagReading {
  state: DagState | undefined;
  /** Of the latest logical dates, newest first. */
  recent: RunRecord[];
  /** Those of them that are not over, and the older runs that have held a slot the longest. The earliest start first. */
  open: RunRecord[];
  backfill: BackfillRecord | undefined;
}

export async function readDag(table: Table, dag: string): Promise<DagReading> {
  const [state, recent, backfill] = await Promise.all([
    getDagState(table, dag),
    listRunsBefore(table, dag, RECENT_RUNS),
    getLatestBackfill(table, dag),
  ]);
  // Slots are listed in the order in which they were taken.
  const holders = [state?.active, backfill?.active.map(({ logicalDate }) => logicalDate)]
    .flatMap((dates = []) => dates.slice(0, RECENT_RUNS))
    .filter((id) => !recent.some(({ runId }) => runId === id));
  const older = await Promise.all(holders.map((runId) => getRun(table, { dag, runId })));
  const open = [...recent, ...older].filter((run) => run !== undefined).filter((run) => !isOver(run.state));
  return { state, recent, open: open.toSorted((a, b) => startedAtOf(a) - startedAtOf(b)), backfill };
}

export async function readDagSummary(table: Table, dag: DeployedDag, now: number): Promise<DagSummary> {
  return dagSummary(dag, await readDag(table, dag.id), now);
}

export function dagSummary(
  dag: DeployedDag,
  { state, recent, open: [longestOpen], backfill }: DagReading,
  now: number,
): DagSummary {
  const { id, tags, schedule, timeZone, params, paramRules, maxActiveRuns, tasks } = dag;
  return {
    id,
    description: dag.description ?? null,
    tags,
    schedule: schedule ?? null,
    startOn: dag.startOn,
    timeZone,
    nextTick: instantOrNull(nextTickWithoutTwin(dag, recent, now)),
    paused: state?.paused ?? startsPaused(dag, now),
    params,
    ...(paramRules && { paramRules }),
    maxActiveRuns,
    tasks,
    ...(dag.removed && { removed: true }),
    recent: recent.map((run) => ({ ...headOf(run), seconds: runSeconds(run) })),
    open: longestOpen ? { ...headOf(longestOpen), seconds: secondsOpen(longestOpen, now) } : null,
    backfill: backfill ? backfillSummary(backfill) : null,
  };
}

/** After a change of schedule, the next tick's period may have had its run at another time. */
function nextTickWithoutTwin(dag: DeployedDag, recent: RunRecord[], now: number): number | undefined {
  const runs = new RunsByPeriod(dag, recent.filter(({ runId }) => !isKeyedRunId(runId)).toReversed());
  for (let tick = nextTick(dag, now); tick !== undefined; tick = nextTick(dag, tick)) {
    const run = runs.runOf(periodAt(dag, tick));
    if (!run || Date.parse(run.logicalDate) >= tick) return tick;
  }
  return undefined;
}

function headOf(run: RunRecord) {
  return {
    runId: run.runId,
    logicalDate: run.logicalDate,
    key: run.key ?? null,
    state: run.state,
    startedAt: formatInstant(startedAtOf(run)),
  };
}

/** From a run's id, as a page's `next` is, or a typed date. */
export function pageBound(before: string, timeZone: string): string {
  return typedRunId(before) ?? formatInstant(parseInstant(before, timeZone));
}

/** Two queries, and one more for each run that is still open, however many runs are stored. */
export async function readRunsPage(table: Table, dag: string, limit: number, before?: string): Promise<RunsPage> {
  const found = await listRunsBefore(table, dag, limit + 1, before);
  const runs = await Promise.all(found.slice(0, limit).map((run) => readRunSummary(table, run)));
  return { dag, runs, next: found.length > limit ? (runs.at(-1)?.runId ?? null) : null };
}

export async function readRunSummary(table: Table, run: RunRecord): Promise<RunSummary> {
  const tasks = run.taskStates ? [] : await listTasks(table, run);
  const documents = run.taskStates ? [] : Object.entries(runDocument(run, tasks).tasks);
  const waitingTasks = documents.flatMap(([id, { state, waiting }]) => (state === 'running' && waiting ? id : []));
  return {
    ...headOf(run),
    startedBy: run.start.by,
    endedAt: instantOrNull(run.endedAt),
    seconds: runSeconds(run),
    taskStates: run.taskStates ?? taskStatesOf(run, tasks),
    ...(run.stop && { stopping: true }),
    ...(isDismissed(run) && { dismissed: true }),
    ...(waitingTasks.length > 0 && { waitingTasks }),
  };
}
