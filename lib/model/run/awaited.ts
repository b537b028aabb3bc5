import type { Dag } from '../dag/manifest.js';
import type { ErrorInfo } from '../errors.js';
import type { BackfillRecord, DagState, RunRecord, TaskRecord } from '../format/records.js';
import { formatInstant, MINUTE } from '../time/time.js';
import { timetable } from '../time/timetable.js';
import { calendarOf } from './calendar.js';
import { hasTask } from './ownership.js';
import { taskStateIn } from './run.js';
import { isWithinDates } from './schedule.js';
import { isActive, isOver } from './states.js';

// What `waitForDag` makes of the run that it waits for.

/** `why` says what is awaited, and what a person can do about it. */
export type Sighting = { is: 'there' } | { is: 'not_yet'; why: string } | { is: 'never'; error: ErrorInfo };

/** A tick that Scheduler has dropped is started by the sweeper within this time. */
const TICK_GRACE = 10 * MINUTE;

/** The date of the run that a task of the run for `logicalDate` waits for, unless it names one. */
export function awaitedDate({ schedule, timeZone }: Dag, logicalDate: string): string {
  const tick = schedule === undefined ? undefined : timetable(schedule, timeZone).previous(Date.parse(logicalDate) + 1);
  return tick === undefined ? logicalDate : formatInstant(tick);
}

/** The id under which the run has this task of the deployed dag. */
export function idInRun(run: RunRecord, dag: Dag, task: string): string | undefined {
  const formerIds = dag.tasks.find(({ id }) => id === task)?.renamedFrom ?? [];
  return [task, ...formerIds].find((id) => hasTask(run, id));
}

export function sightRun(run: RunRecord, task?: { id: string; record: TaskRecord | undefined }): Sighting {
  const state = task ? taskStateIn(run, task.record) : run.state;
  if (state === 'succeeded' || state === 'skipped') return { is: 'there' };
  const subject = `${task ? `Task "${task.id}" in the` : 'The'} run of "${run.dag}" for ${run.logicalDate}`;
  if (!isOver(state))
    return { is: 'not_yet', why: `${subject}, which is ${run.state === 'pending' ? 'queued' : state}.` };
  const mend = isOver(run.state) ? `run ${run.dag} --date ${run.logicalDate}` : `show ${run.dag} ${run.logicalDate}`;
  const end = task && !hasTask(run, task.id) ? 'was added after that run' : `has ended as ${state}`;
  return { is: 'not_yet', why: `${subject}, which ${end}. To mend it: relatch ${mend}` };
}

/** For a date that has no run. */
export function sightMissingRun(
  dag: Dag,
  state: DagState,
  backfill: BackfillRecord | undefined,
  logicalDate: string,
  now: number,
): Sighting {
  const subject = `The run of "${dag.id}" for ${logicalDate}`;
  const start = `relatch run ${dag.id} --date ${logicalDate}`;
  const tick = Date.parse(logicalDate);
  if (backfill && isStillToCome(backfill, logicalDate)) {
    return { is: 'not_yet', why: `${subject}, which a ${backfill.state} backfill has yet to reach.` };
  }
  if (dag.schedule === undefined || !calendarOf(dag, logicalDate).isTick) {
    return { is: 'not_yet', why: `${subject}, which nobody has started. To start it: ${start}` };
  }
  const nextTick = timetable(dag.schedule, dag.timeZone).next(tick) ?? Number.POSITIVE_INFINITY;
  const isPassedOver = tick <= state.highWater || (!dag.catchup && nextTick <= now);
  if (!isWithinDates(dag, tick) || (isPassedOver && now - tick > TICK_GRACE)) {
    const message = `${subject} does not exist, and its schedule will not start it. Start it, then continue this run: ${start}`;
    return { is: 'never', error: { name: 'RunNotScheduled', message } };
  }
  const why = state.paused ? `whose dag is paused. To go on: relatch resume ${dag.id}` : 'which has not started yet.';
  return { is: 'not_yet', why: `${subject}, ${why}` };
}

function isStillToCome(backfill: BackfillRecord, logicalDate: string): boolean {
  const { plan, cursor, cancelling } = backfill;
  const tick = Date.parse(logicalDate);
  if (!isActive(backfill) || cancelling || tick < plan.first || tick > plan.last) return false;
  const isAhead = cursor.tick === undefined || (plan.backwards ? tick < cursor.tick : tick > cursor.tick);
  return isAhead && calendarOf(plan, logicalDate).isTick;
}
