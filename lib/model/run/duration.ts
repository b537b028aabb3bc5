import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { SECOND } from '../time/time.js';

// How long a run took. After an interruption that is neither the time since its last start nor the time since its
// first.

/** The longest that a job ran before the run's present start, among the jobs of whose end this start heard. */
export function secondsBeforeStart({ start }: RunRecord, tasks: readonly TaskRecord[]): number | undefined {
  const rejoined = tasks
    .flatMap(({ earlier, attempt }) => (attempt ? [...earlier, attempt] : earlier))
    .filter(({ outcome }) => outcome !== 'lost' && outcome !== 'abandoned')
    .filter(({ startedAt, noticedAt = 0 }) => startedAt < start.at && noticedAt >= start.at)
    .map(({ startedAt, endedAt = start.at }) => (Math.min(endedAt, start.at) - startedAt) / SECOND);
  return rejoined.length > 0 ? Math.max(...rejoined) : undefined;
}

/** Null until the run is over. */
export function runSeconds({ start, endedAt, secondsBeforeStart = 0 }: RunRecord): number | null {
  return endedAt === undefined ? null : Math.round((endedAt - start.at) / SECOND + secondsBeforeStart);
}

/** When its latest start was made or, if that start continued an interrupted one, when that one was. */
export function startedAtOf(run: Pick<RunRecord, 'beganAt' | 'start'>): number {
  return run.beganAt ?? run.start.at;
}

export function secondsOpen(run: RunRecord, now: number): number {
  return Math.max(0, Math.round((now - startedAtOf(run)) / SECOND));
}
