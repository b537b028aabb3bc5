import { digestOf } from '../digest.js';
import { refusal } from '../errors.js';
import type { BackfillRecord } from '../format/backfill-record.js';
import type { JsonObject } from '../json.js';
import { remedy } from '../remedies.js';
import { type DateChoice, isLeftFailed, isSkip, replacedParams, tasksToSkip } from './dates.js';
import { type BackfillDocument, backfillSummary, type DateDocument } from './documents.js';

// What a backfill would do, given the runs as they are now.

export interface DatePlan extends Pick<DateChoice, 'action'> {
  logicalDate: string;
  /** The params that would change, each with the value that the run has now. */
  replaced: JsonObject;
  leftFailed: boolean;
  stillSkips: string[];
}

export function planDate(
  defaults: JsonObject,
  backfill: BackfillRecord,
  tick: string,
  { action, run }: DateChoice,
): DatePlan {
  const present = { ...defaults, ...run?.params };
  const names = run && action === 'rerun' ? replacedParams(defaults, backfill, run) : [];
  const replaced = Object.fromEntries(names.map((name) => [name, present[name] ?? null]));
  const stillSkips = tasksToSkip(backfill, { action, run }).filter((task) => !backfill.skip.includes(task));
  return {
    logicalDate: run?.logicalDate ?? tick,
    action,
    replaced,
    leftFailed: isLeftFailed({ action, run }),
    stillSkips,
  };
}

/**
 * Refuses a backfill that would silently reset a run's param to the default. That value may have been a person's
 * choice.
 */
export function checkReplacementsAreAsked(backfill: BackfillRecord, planned: readonly DatePlan[]) {
  for (const { logicalDate, replaced } of planned) {
    const name = Object.keys(replaced).find((each) => !backfill.namedParams?.includes(each));
    if (name === undefined) continue;
    const [own, fallback] = [replaced[name], backfill.params[name]].map((value) => JSON.stringify(value));
    throw refusal(
      'ParamsDiffer',
      `The run of "${backfill.dag}" for ${logicalDate} has ${own} for the param ${name}, whose default is ${fallback}. ` +
        `Give ${name} in params (--params) to say which value these dates are to run with.`,
      remedy("To keep a run's own params, start it alone", 'startRun', { dag: backfill.dag, runId: logicalDate }),
    );
  }
}

export function dryRunDocument(backfill: BackfillRecord, planned: readonly DatePlan[]): BackfillDocument {
  const changesParams = ({ replaced }: DatePlan) => Object.keys(replaced).length > 0;
  const dates = planned.map((date): DateDocument => {
    const { logicalDate, action, leftFailed, stillSkips } = date;
    if (isSkip(action))
      return { logicalDate, state: 'skipped', reason: action, action: 'skip', ...(leftFailed && { leftFailed }) };
    return {
      logicalDate,
      state: 'pending',
      reason: null,
      action,
      ...(changesParams(date) && { paramsDiffer: true }),
      ...(stillSkips.length > 0 && { stillSkips }),
    };
  });
  const summary = backfillSummary({ ...backfill, leftFailed: planned.filter(({ leftFailed }) => leftFailed).length });
  const skipped = dates.filter(({ state }) => state === 'skipped').length;
  const counts = { ...summary.counts, pending: summary.total - skipped, skipped };
  const warning = paramsWarning(planned.filter(changesParams), backfill.params);
  const digest = digestOf(
    dates.map(({ logicalDate, action }) => [logicalDate, action]),
    backfill.params,
    warning,
  );
  return { ...summary, id: null, state: 'pending', dryRun: true, counts, digest, warning, dates };
}

function paramsWarning(changed: DatePlan[], params: JsonObject): string | null {
  const [first] = changed;
  if (!first) return null;
  const changes = Object.entries(first.replaced).map(
    ([name, value]) => `${name} from ${JSON.stringify(value)} to ${JSON.stringify(params[name])}`,
  );
  const [runs, which] =
    changed.length === 1 ? ['1 run has', 'That'] : [`${changed.length} runs have`, 'In the first, that'];
  return (
    `${runs} other params than this backfill, which runs every task again with its own. ` +
    `${which} changes ${changes.join(', ')}.`
  );
}
