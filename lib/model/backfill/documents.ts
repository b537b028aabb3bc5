import type { BackfillRecord, DateOutcome, Reprocess } from '../format/backfill-record.js';
import type { RunState } from '../format/common.js';
import { type JsonObject, jsonBytes } from '../json.js';
import type { Remedy } from '../remedies.js';
import { remedy, textWithCommands } from '../remedies.js';
import { formatInZone } from '../time/dates.js';
import { formatInstant, instantOrNull } from '../time/time.js';
import { dropsTheRest, ticksOf } from './backfill.js';

// A backfill as the console, the CLI and the web page show it. A field with nothing to say is null.

export type DateState = RunState | 'skipped';

export interface DateDocument {
  /** The tick, or the date of the run that its period has under another schedule. */
  logicalDate: string;
  state: DateState;
  /** Why the date is skipped, or `never_started` if the backfill was cancelled or stopped before it. */
  reason: string | null;
  /** It is skipped, and its run had failed or been cancelled. */
  leftFailed?: true;
  /** In a dry run: the tasks that its run goes on leaving out, as an earlier backfill did. */
  stillSkips?: string[];
  /** In a dry run: what would be done with the date. */
  action?: 'run' | 'continue' | 'rerun' | 'skip';
  /** In a dry run: the rerun would give the date's run other params. */
  paramsDiffer?: true;
}

export interface BackfillSummary {
  dag: string;
  /** Null in a dry run. */
  id: string | null;
  state: BackfillRecord['state'] | 'pending';
  total: number;
  counts: Record<DateState, number>;
  /** How many of the cancelled dates were never started. */
  neverStarted: number;
  from: string;
  to: string;
  backwards: boolean;
  reprocess: Reprocess;
  maxActiveRuns: number;
  params: JsonObject;
  skip: string[];
  dryRun: boolean;
  cancelling: boolean;
  createdAt: string;
  endedAt: string | null;
  execution: string | null;
  note: string | null;
  /** What can be done about the note. */
  remedies?: Remedy[];
}

export interface BackfillDocument extends BackfillSummary {
  /** In running order. */
  dates: DateDocument[];
  /** In a dry run: stands for its dates and what would be done with each. A request can carry it as `plan`. */
  digest?: string;
  /** In a dry run: says which of their params the runs would have replaced by the request's. */
  warning?: string | null;
}

export function backfillSummary(backfill: BackfillRecord): BackfillSummary {
  const { dag, id, state, plan, counts, cancelling, reprocess, maxActiveRuns, params, skip } = backfill;
  const unreached = plan.total - backfill.cursor.position;
  const neverStarted = dropsTheRest(backfill) ? unreached : 0;
  return {
    dag,
    id,
    state,
    total: plan.total,
    counts: {
      pending: unreached - neverStarted,
      running: backfill.active.length,
      ...counts,
      cancelled: counts.cancelled + neverStarted,
    },
    neverStarted,
    from: formatInstant(plan.first),
    to: formatInstant(plan.last),
    backwards: plan.backwards,
    reprocess,
    maxActiveRuns,
    params,
    skip,
    dryRun: false,
    cancelling: cancelling && state !== 'cancelled',
    createdAt: formatInstant(backfill.createdAt),
    endedAt: instantOrNull(backfill.endedAt),
    execution: backfill.execution?.arn ?? null,
    ...noteOn(backfill),
  };
}

export type ListedBackfill = { id: string } & Pick<BackfillSummary, 'state' | 'from' | 'to' | 'counts' | 'createdAt'>;

export function listedBackfill(backfill: BackfillRecord): ListedBackfill {
  const { state, from, to, counts, createdAt } = backfillSummary(backfill);
  return { id: backfill.id, state, from, to, counts, createdAt };
}

function noteOn({ dag, plan, cursor, counts, stoppedAt, leftFailed }: BackfillRecord) {
  const mendFirst = stoppedAt?.mendFirst;
  const hasHeldBack = stoppedAt && (mendFirst || cursor.position < plan.total || counts.cancelled > 0);
  const notes = [
    plan.trimmed &&
      `The range reached into the future, so it was trimmed to ${formatInZone(plan.last, plan.timeZone)}.`,
    hasHeldBack &&
      `It stopped at ${stoppedAt.logicalDate}, where "${stoppedAt.task}" has not succeeded, because of dependsOnPast.`,
    leftFailed &&
      `It leaves ${leftFailed === 1 ? '1 date' : `${leftFailed} dates`} whose run had failed or been cancelled.`,
    mendFirst && `The run of ${mendFirst.runId}, before the range, must succeed first.`,
  ];
  const range = { dag, from: formatInstant(plan.first), to: formatInstant(plan.last) };
  const label = `${mendFirst ? 'Once the runs before the range have succeeded, to' : 'To'} go on, with any params and left-out tasks given again`;
  const remedies = [...(mendFirst ? [mendFirst] : []), remedy(label, 'backfillFailedDates', range)];
  return { note: notes.filter(Boolean).join(' ') || null, remedies: hasHeldBack || leftFailed ? remedies : undefined };
}

/** The backfill with its remedies worded in its note, as commands that begin with `program`. */
export function backfillWithCommands<Shown extends BackfillSummary>(program: string, backfill: Shown): Shown {
  const { note, remedies } = backfill;
  return { ...backfill, note: note && textWithCommands(program, { message: note, remedies }), remedies: undefined };
}

/** `outcomes` must be read after `backfill`: then every date that the record counts as over has its row. */
export function backfillDocument(backfill: BackfillRecord, outcomes: readonly DateOutcome[]): BackfillDocument {
  const byPosition = new Map(outcomes.map((outcome) => [outcome.position, outcome]));
  const running = new Map(backfill.active.map(({ position, logicalDate }) => [position, logicalDate]));
  const dates = Array.from(ticksOf(backfill.plan), (tick, position): DateDocument => {
    const outcome = running.has(position) ? undefined : byPosition.get(position);
    const logicalDate = running.get(position) ?? outcome?.logicalDate ?? formatInstant(tick);
    if (position >= backfill.cursor.position) {
      return dropsTheRest(backfill)
        ? { logicalDate, state: 'cancelled', reason: 'never_started' }
        : { logicalDate, state: 'pending', reason: null };
    }
    return {
      logicalDate,
      state: outcome?.state ?? 'running',
      reason: outcome?.reason ?? null,
      ...(outcome?.leftFailed && { leftFailed: true }),
    };
  });
  return { ...backfillSummary(backfill), dates };
}

const DATE_BYTES = 100;

/** The document with as many dates as fit an execution's output or failure cause. */
export function fitBackfillDocument(program: string, backfill: BackfillDocument, bytes: number): object {
  const { dates, ...summary } = backfillWithCommands(program, backfill);
  const room = Math.max(0, Math.floor((bytes - jsonBytes(summary)) / DATE_BYTES) - 1);
  if (dates.length <= room) return { ...summary, dates };
  const truncated = `These are the first ${room} dates. The relatch command lists them all.`;
  return { ...summary, dates: dates.slice(0, room), truncated };
}
