import { digestOf } from '../digest.js';
import type { BackfillRecord, DateOutcome, Reprocess, RunRecord, RunState } from '../format/records.js';
import { type JsonObject, jsonBytes } from '../json.js';
import { formatInZone } from '../time/dates.js';
import { formatInstant, instantOrNull, localDate } from '../time/time.js';
import { type DateAction, dateAction, isSkip, replacedParams, ticksOf } from './backfill.js';

// A backfill as the console, the CLI and the web page show it. A field with nothing to say is null.

export type DateState = RunState | 'skipped';

export interface DateDocument {
  logicalDate: string;
  state: DateState;
  /** Why the date is skipped, or `never_started` if a cancel dropped it. */
  reason: string | null;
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
  /** How many of the cancelled dates were dropped before their turn. */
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
}

export interface BackfillDocument extends BackfillSummary {
  /** In running order. */
  dates: DateDocument[];
  /** In a dry run: stands for its dates and what would be done with each. A request can carry it as `plan`. */
  digest?: string;
  /** In a dry run: says if runs would get other params than they have, or would do nothing. */
  warning?: string | null;
}

export function backfillSummary(backfill: BackfillRecord): BackfillSummary {
  const { dag, id, state, plan, counts, cancelling, reprocess, maxActiveRuns, params, skip } = backfill;
  const unreached = plan.total - backfill.cursor.position;
  const neverStarted = cancelling ? unreached : 0;
  const last = formatInZone(plan.last, plan.timeZone);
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
    note: plan.trimmed ? `The range reached into the future, so it was trimmed to ${last}.` : null,
  };
}

/** `outcomes` must be read after `backfill`: then every date that the record counts as over has its row. */
export function backfillDocument(backfill: BackfillRecord, outcomes: readonly DateOutcome[]): BackfillDocument {
  const byPosition = new Map(outcomes.map((outcome) => [outcome.position, outcome]));
  for (const { position } of backfill.active) byPosition.delete(position);
  const dates = Array.from(ticksOf(backfill.plan), (tick, position): DateDocument => {
    const logicalDate = formatInstant(tick);
    if (position >= backfill.cursor.position) {
      return backfill.cancelling
        ? { logicalDate, state: 'cancelled', reason: 'never_started' }
        : { logicalDate, state: 'pending', reason: null };
    }
    const outcome = byPosition.get(position);
    return { logicalDate, state: outcome?.state ?? 'running', reason: outcome?.reason ?? null };
  });
  return { ...backfillSummary(backfill), dates };
}

/** What a planned backfill would do with a date's run. */
export interface DatePlan {
  action: DateAction;
  /** The params that would change, each with the value that the run has now. */
  replaced: JsonObject;
}

export function planDate(defaults: JsonObject, backfill: BackfillRecord, run: RunRecord): DatePlan {
  const action = dateAction(defaults, backfill, run);
  const present = { ...defaults, ...run.params };
  const names = action === 'rerun' ? replacedParams(defaults, backfill, run) : [];
  return { action, replaced: Object.fromEntries(names.map((name) => [name, present[name] ?? null])) };
}

const NOTHING_RUNS =
  'Every task is left out. These dates will count as succeeded with nothing run, and later backfills will skip them.';

/** `planned` has the dates that have a run, and `movedDays` the days that have one from an earlier schedule or zone. */
export function dryRunDocument(
  backfill: BackfillRecord,
  taskCount: number,
  planned: ReadonlyMap<string, DatePlan>,
  movedDays: ReadonlySet<string> = new Set(),
): BackfillDocument {
  const replacements: JsonObject[] = [];
  const dates = Array.from(ticksOf(backfill.plan), (tick): DateDocument => {
    const logicalDate = formatInstant(tick);
    const { action = 'run', replaced = {} } = planned.get(logicalDate) ?? {};
    if (isSkip(action)) return { logicalDate, state: 'skipped', reason: action, action: 'skip' };
    const differs = Object.keys(replaced).length > 0;
    if (differs) replacements.push(replaced);
    return { logicalDate, state: 'pending', reason: null, action, ...(differs && { paramsDiffer: true }) };
  });
  const summary = backfillSummary(backfill);
  const skipped = dates.filter(({ state }) => state === 'skipped').length;
  const counts = { ...summary.counts, pending: summary.total - skipped, skipped };
  const newDays = movedDays.size > 0 ? dates.filter(({ action }) => action === 'run') : [];
  const doubled = newDays
    .map(({ logicalDate }) => localDate(Date.parse(logicalDate), backfill.plan.timeZone))
    .filter((day) => movedDays.has(day));
  const warnings = [paramsWarning(replacements, backfill.params), doubledWarning([...new Set(doubled)])];
  const warning = backfill.skip.length === taskCount ? NOTHING_RUNS : warnings.filter(Boolean).join(' ') || null;
  const digest = digestOf(
    dates.map(({ logicalDate, action }) => [logicalDate, action]),
    backfill.params,
    warning,
  );
  return { ...summary, id: null, state: 'pending', dryRun: true, counts, digest, warning, dates };
}

function doubledWarning([first, ...others]: string[]): string | null {
  if (first === undefined) return null;
  const days = others.length > 0 ? `${first} and ${others.length} more of these days` : first;
  return `An earlier schedule or time zone has a run for ${days}. This backfill would run the same day again, at another time.`;
}

function paramsWarning(replacements: JsonObject[], params: JsonObject): string | null {
  const [first] = replacements;
  if (!first) return null;
  const changes = Object.entries(first).map(
    ([name, value]) => `${name} from ${JSON.stringify(value)} to ${JSON.stringify(params[name])}`,
  );
  const [runs, which] =
    replacements.length === 1 ? ['1 run has', 'That'] : [`${replacements.length} runs have`, 'In the first, that'];
  return (
    `${runs} other params than this backfill, which runs every task again with its own. ` +
    `${which} changes ${changes.join(', ')}.`
  );
}

const DATE_BYTES = 100;

/** The document with as many dates as fit an execution's output or failure cause. */
export function fitBackfillDocument({ dates, ...summary }: BackfillDocument, bytes: number): object {
  const room = Math.max(0, Math.floor((bytes - jsonBytes(summary)) / DATE_BYTES) - 1);
  if (dates.length <= room) return { ...summary, dates };
  const truncated = `These are the first ${room} dates. The relatch command lists them all.`;
  return { ...summary, dates: dates.slice(0, room), truncated };
}
