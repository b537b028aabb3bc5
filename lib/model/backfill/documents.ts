import type { BackfillRecord, DateOutcome, Reprocess, RunState } from '../format/records.js';
import { type JsonObject, jsonBytes } from '../json.js';
import { formatInstant, instantOrNull } from '../time/time.js';
import { type DateAction, isSkip, ticksOf } from './backfill.js';

// A backfill as the console, the CLI and the web page show it. A field with nothing to say is null.

export type DateState = RunState | 'skipped';

export interface DateDocument {
  logicalDate: string;
  state: DateState;
  /** Why the date is skipped. */
  reason: string | null;
  /** In a dry run: what would be done with the date. */
  action?: 'run' | 'continue' | 'rerun' | 'skip';
}

export interface BackfillSummary {
  dag: string;
  /** Null in a dry run. */
  id: string | null;
  state: BackfillRecord['state'] | 'pending';
  total: number;
  counts: Record<DateState, number>;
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
}

export interface BackfillDocument extends BackfillSummary {
  /** In running order. */
  dates: DateDocument[];
}

export function backfillSummary(backfill: BackfillRecord): BackfillSummary {
  const { dag, id, state, plan, counts, cancelling, reprocess, maxActiveRuns, params, skip } = backfill;
  const unreached = plan.total - backfill.cursor.position;
  return {
    dag,
    id,
    state,
    total: plan.total,
    counts: {
      pending: cancelling ? 0 : unreached,
      running: backfill.active.length,
      ...counts,
      cancelled: counts.cancelled + (cancelling ? unreached : 0),
    },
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
    note: plan.trimmed ? `The range reached into the future, so it was trimmed to ${formatInstant(plan.last)}.` : null,
  };
}

/** `outcomes` must be read after `backfill`: then every date that the record counts as over has its row. */
export function backfillDocument(backfill: BackfillRecord, outcomes: readonly DateOutcome[]): BackfillDocument {
  const byPosition = new Map(outcomes.map((outcome) => [outcome.position, outcome]));
  for (const { position } of backfill.active) byPosition.delete(position);
  const dates = Array.from(ticksOf(backfill.plan), (tick, position): DateDocument => {
    const logicalDate = formatInstant(tick);
    if (position >= backfill.cursor.position) {
      return { logicalDate, state: backfill.cancelling ? 'cancelled' : 'pending', reason: null };
    }
    const outcome = byPosition.get(position);
    return { logicalDate, state: outcome?.state ?? 'running', reason: outcome?.reason ?? null };
  });
  return { ...backfillSummary(backfill), dates };
}

export function dryRunDocument(backfill: BackfillRecord, actionOf: (date: string) => DateAction): BackfillDocument {
  const dates = Array.from(ticksOf(backfill.plan), (tick): DateDocument => {
    const logicalDate = formatInstant(tick);
    const action = actionOf(logicalDate);
    return isSkip(action)
      ? { logicalDate, state: 'skipped', reason: action, action: 'skip' }
      : { logicalDate, state: 'pending', reason: null, action };
  });
  const summary = backfillSummary(backfill);
  const skipped = dates.filter(({ state }) => state === 'skipped').length;
  const counts = { ...summary.counts, pending: summary.total - skipped, skipped };
  return { ...summary, id: null, state: 'pending', dryRun: true, counts, dates };
}

const DATE_BYTES = 100;

/** The document with as many dates as fit an execution's output or failure cause. */
export function fitBackfillDocument({ dates, ...summary }: BackfillDocument, bytes: number): object {
  const room = Math.max(0, Math.floor((bytes - jsonBytes(summary)) / DATE_BYTES) - 1);
  if (dates.length <= room) return { ...summary, dates };
  const truncated = `These are the first ${room} dates. The relatch command lists them all.`;
  return { ...summary, dates: dates.slice(0, room), truncated };
}
