import { checkTaskId, type Dag, type TaskSpec } from '../dag/manifest.js';
import { checkRequiredParams, resolveParams } from '../dag/params.js';
import { Refusal, refusal } from '../errors.js';
import type { BackfillPlan, BackfillRecord, DateOutcome } from '../format/backfill-record.js';
import type { BackfillRequest } from '../format/inputs.js';
import type { RunRecord } from '../format/run-record.js';
import { own } from '../json.js';
import { LIMITS } from '../limits.js';
import { remedy } from '../remedies.js';
import { formatInZone, resolveRange } from '../time/dates.js';
import { formatInstant } from '../time/time.js';
import { timetable } from '../time/timetable.js';

/** Checks a request whole and gives the backfill that it describes. A dry run shows the same one. */
export function planBackfill(dag: Dag, request: BackfillRequest, id: string, now: number): BackfillRecord {
  const skip = [...new Set(request.skip)];
  for (const task of skip) checkTaskId(dag.id, dag.tasks, task);
  if (skip.length === dag.tasks.length) {
    throw refusal(
      'InvalidInput',
      `Every task of dag "${dag.id}" is left out, so its dates would count as succeeded with nothing run.`,
      remedy('To keep the schedule from running past dates, use', 'resumeDagFromDate', { dag: dag.id }),
    );
  }
  const ordered = dag.tasks.find((task) => task.settings.dependsOnPast && !skip.includes(task.id));
  if (request.backwards && ordered) {
    throw new Refusal(
      'InvalidInput',
      `Task "${ordered.id}" of dag "${dag.id}" has dependsOnPast, so its dates cannot run backwards.`,
    );
  }
  return {
    dag: dag.id,
    id,
    state: request.paused ? 'paused' : 'running',
    cancelling: false,
    params: checkRequiredParams(dag, resolveParams(dag, request.params)),
    namedParams: Object.keys(request.params ?? {}),
    plan: planOf(dag, request, now),
    reprocess: request.reprocess ?? 'none',
    maxActiveRuns: request.maxActiveRuns ?? dag.maxActiveRuns,
    skip,
    cursor: { position: 0 },
    active: [],
    counts: { succeeded: 0, failed: 0, cancelled: 0, skipped: 0 },
    createdAt: now,
  };
}

function planOf({ id, schedule, timeZone }: Dag, request: BackfillRequest, now: number): BackfillPlan {
  if (schedule === undefined) {
    throw new Refusal('InvalidInput', `Dag "${id}" has no schedule, so it has no dates to backfill. Run each by date.`);
  }
  const { from, to } = resolveRange(request.from, request.to, timeZone);
  const range = rangeText(from, to, timeZone);
  if (from > now) throw new Refusal('InvalidDate', `The range ${range} lies wholly in the future.`);
  const ticks = timetable(schedule, timeZone);
  let [first, last, total] = [0, 0, 0];
  for (const tick of ticks.between(from, Math.min(to, now))) {
    if (total === 0) first = tick;
    last = tick;
    if (++total > LIMITS.backfillDates) {
      throw new Refusal(
        'LimitExceeded',
        `The range ${range} has more than ${LIMITS.backfillDates} dates, the limit of a backfill. Split it.`,
      );
    }
  }
  if (total === 0) {
    throw new Refusal('InvalidDate', `The schedule "${schedule}" of dag "${id}" has no past tick from ${range}.`);
  }
  const trimmed = (ticks.next(last) ?? Number.POSITIVE_INFINITY) <= to;
  return { schedule, timeZone, first, last, backwards: request.backwards ?? false, total, trimmed };
}

export function rangeText(from: number, to: number, timeZone: string): string {
  return `${formatInZone(from, timeZone)} to ${formatInZone(to, timeZone)}`;
}

/** The plan's ticks in running order, from the start or after the given one. */
export function ticksOf(plan: BackfillPlan, after?: number): Generator<number> {
  const from = after === undefined || plan.backwards ? plan.first : after + 1;
  const to = after === undefined || !plan.backwards ? plan.last : after - 1;
  return timetable(plan.schedule, plan.timeZone).between(from, to, plan.backwards);
}

export function withOutcome(backfill: BackfillRecord, { position, state, leftFailed }: DateOutcome): BackfillRecord {
  return {
    ...backfill,
    active: backfill.active.filter((date) => date.position !== position),
    leftFailed: leftFailed ? (backfill.leftFailed ?? 0) + 1 : backfill.leftFailed,
    counts: { ...backfill.counts, [state]: backfill.counts[state] + 1 },
  };
}

/**
 * After a date's run has closed: stops the backfill if a task with `dependsOnPast` has not succeeded, since every later
 * date would wait for it.
 */
export function stoppedIfPastIsBroken(backfill: BackfillRecord, dag: Dag | undefined, run: RunRecord): BackfillRecord {
  const { logicalDate, taskStates = {} } = run;
  const isBroken = ({ id, settings }: TaskSpec) =>
    settings.dependsOnPast &&
    !run.skip.includes(id) &&
    !['succeeded', 'skipped'].includes(own(taskStates, id) ?? 'skipped');
  const broken = dag?.tasks.find(isBroken);
  const isEarliest = backfill.stoppedAt === undefined || logicalDate < backfill.stoppedAt.logicalDate;
  const mendFirst = run.error?.remedies?.find(({ runId }) => runId && runId < formatInstant(backfill.plan.first));
  return broken && isEarliest && !backfill.cancelling
    ? { ...backfill, stoppedAt: { logicalDate, task: broken.id, mendFirst } }
    : backfill;
}

/** Whether the dates that have not been started never will be. */
export function dropsTheRest({ cancelling, stoppedAt }: BackfillRecord): boolean {
  return cancelling || stoppedAt !== undefined;
}

/** Ends the backfill if every date has an outcome. */
export function endedIfDone(backfill: BackfillRecord, now: number): BackfillRecord {
  const { active, cancelling, cursor, plan, counts } = backfill;
  if (active.length > 0 || (!dropsTheRest(backfill) && cursor.position < plan.total)) return backfill;
  const outcome = counts.failed + counts.cancelled > 0 ? 'failed' : 'succeeded';
  return { ...backfill, state: cancelling ? 'cancelled' : outcome, endedAt: now };
}
