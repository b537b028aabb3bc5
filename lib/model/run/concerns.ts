import type { ErrorInfo } from '../errors.js';
import type { RunState } from '../format/common.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { formatInstant, HOUR, MINUTE, SECOND } from '../time/time.js';
import { runDocument } from './documents.js';
import { runSeconds, secondsOpen, startedAtOf } from './duration.js';

// What in a dag needs a person. Runs with the same trouble are one concern, so a bad backfill hides no other dag.

export type Concern = {
  /** The run to look at first. */
  runId: string;
  logicalDate: string;
  /** How many of the dag's runs have this trouble. */
  runs: number;
} & (
  | {
      /** `task_failed` is of a run whose other tasks are still going. */
      kind: 'failed' | 'task_failed';
      endedAt: string | null;
      /** Its failed tasks, and the first one's error or the run's own. */
      tasks: string[];
      error: ErrorInfo | null;
    }
  /** A `state` of null is a tick that has no run. */
  | { kind: 'late'; dueAt: string; state: RunState | null }
  | { kind: 'long_running'; startedAt: string; usualSeconds: number | null }
);

/** Undefined for a run in which nothing has failed. */
export function failureIn(run: RunRecord, records: readonly TaskRecord[], runs = 1): Concern | undefined {
  const { runId, logicalDate, state, endedAt, error, tasks } = runDocument(run, records);
  const failed = Object.entries(tasks).filter(
    ([, task]) => task.state === 'failed' || (state === 'failed' && task.error),
  );
  if (state !== 'failed' && failed.length === 0) return undefined;
  return {
    kind: state === 'failed' ? 'failed' : 'task_failed',
    runId,
    logicalDate,
    runs,
    endedAt,
    tasks: failed.map(([id]) => id),
    error: failed[0]?.[1].error ?? error,
  };
}

/** Keeps a dag that takes seconds from being flagged for a slow minute. */
const LEAST_OVERRUN = 15 * MINUTE;
const LONG_WITHOUT_HISTORY = 6 * HOUR;

/** The runs that have been running for twice the median of the recent successes. `open` has the earliest start first. */
export function overrunIn(open: readonly RunRecord[], recent: readonly RunRecord[], now: number): Concern | undefined {
  const lengths = recent.flatMap((run) => (run.state === 'succeeded' ? (runSeconds(run) ?? []) : []));
  const usual = lengths.toSorted((a, b) => a - b)[Math.floor(lengths.length / 2)];
  const longest = usual === undefined ? LONG_WITHOUT_HISTORY : usual * SECOND + Math.max(usual * SECOND, LEAST_OVERRUN);
  const long = open.filter((run) => run.state === 'running' && secondsOpen(run, now) * SECOND > longest);
  const [first] = long;
  if (!first) return undefined;
  return {
    kind: 'long_running',
    runId: first.runId,
    logicalDate: first.logicalDate,
    runs: long.length,
    startedAt: formatInstant(startedAtOf(first)),
    usualSeconds: usual ?? null,
  };
}
