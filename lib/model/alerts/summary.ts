import type { Alert, AlertEvent, Summaries } from '../format/alerts.js';
import type { BackfillRecord } from '../format/backfill-record.js';
import { pageLink } from '../page-links.js';
import { commandFor } from '../remedies.js';
import { countEach } from '../summaries.js';
import { DAY, formatInstant, HOUR, MINUTE } from '../time/time.js';
import type { Stamp } from './alert.js';
import { errorText, jobLinks, type Notice, pageLinks, taskText } from './notice.js';

// A backfill's alerts are held, and told together: the first at once, later ones ever more rarely, the rest at its end.

const FIRST_PAUSE = 30 * MINUTE;
const LONGEST_PAUSE = 12 * HOUR;
const EXAMPLES = 3;

const hasEnded = ({ endedAt }: BackfillRecord) => endedAt !== undefined;

export function isSummaryDue(backfill: BackfillRecord, told: Summaries | undefined, hasHeld: boolean, now: number) {
  if (!told) return hasHeld;
  if (hasEnded(backfill) && !told.isFinal) return true;
  return hasHeld && now - told.at >= Math.min(FIRST_PAUSE * 4 ** (told.count - 1), LONGEST_PAUSE);
}

/** An ended backfill is remembered for a while: runs that it triggered may still fail, and another may make it good. */
export function isRemembered({ isFinal, at }: Summaries, now: number): boolean {
  return !isFinal || now - at < 30 * DAY;
}

/** `page` is given if the summary left an alert open in PagerDuty. */
export function withSummary(
  all: Summaries[],
  backfill: BackfillRecord,
  page: Pick<Summaries, 'failedDates'> | undefined,
  now: number,
): Summaries[] {
  const { dag, id } = backfill;
  const told = summariesOf(all, backfill);
  const others = all.filter((each) => each !== told && isRemembered(each, now));
  const isFinal = hasEnded(backfill);
  const mayBeMended = isFinal && page !== undefined;
  return [...others, { dag, id, count: (told?.count ?? 0) + 1, at: now, isFinal, mayBeMended, ...page }];
}

/** Whether a later backfill has run again, with success, every date that the earlier one failed. */
export function mends(later: BackfillRecord, { plan }: BackfillRecord): boolean {
  const isCovered = later.plan.first <= plan.first && later.plan.last >= plan.last;
  return later.state === 'succeeded' && later.reprocess !== 'none' && isCovered;
}

export function summariesOf(all: Summaries[], { dag, id }: { dag: string; id: string }): Summaries | undefined {
  return all.find((each) => each.dag === dag && each.id === id);
}

const COUNTED: Record<AlertEvent, string> = {
  run_failed: 'failed runs',
  task_failed: 'failed tasks',
  retry: 'retries',
  late: 'late runs',
  recovered: 'recovered runs',
  events_held: 'events that wait',
};

function causeOf({ error, tasks }: Alert) {
  return error ?? tasks[0]?.error;
}

/** The first alert of each of the first few causes. */
function examplesOf(held: readonly Alert[]): Alert[] {
  const byCause = new Map<string, Alert>();
  for (const alert of held) {
    const cause = `${alert.dag} ${alert.tasks[0]?.task} ${causeOf(alert)?.name}`;
    if (causeOf(alert) && !byCause.has(cause)) byCause.set(cause, alert);
  }
  return [...byCause.values()].slice(0, EXAMPLES);
}

function exampleText({ dag, runId, error, tasks }: Alert): string {
  return `${dag} for ${runId}: ${error ? errorText(error) : tasks.map(taskText).join('\n')}`;
}

function adviceFor(program: string, { dag, plan, counts, endedAt, stoppedAt }: BackfillRecord): Notice['advice'] {
  if (endedAt === undefined || counts.failed === 0 || stoppedAt?.mendFirst) {
    return { label: 'To see its dates', command: commandFor(program, 'showBackfill', { dag }) };
  }
  const [from, to] = [plan.first, plan.last].map(formatInstant);
  const command = commandFor(program, 'backfillFailedDates', { dag, from, to });
  return { label: 'To run the failed dates again, with any --params and --skip that it had', command };
}

/** `held` are the alerts since the last summary. */
export function summaryNotice(
  { name, program, pageUrl }: Omit<Stamp, 'id'>,
  backfill: BackfillRecord,
  held: readonly Alert[],
): Notice {
  const { dag, id, state, counts, plan } = backfill;
  const tally = Object.entries(countEach(held.map(({ event }) => COUNTED[event])));
  const news = tally.map(([what, count]) => `${what}: ${count}`).join(', ');
  const examples = examplesOf(held);
  const isAllOwn = held.every((alert) => alert.dag === dag);
  const hasUnknownOutcome = held.some(({ tasks }) => tasks[0]?.error?.name === 'OutcomeUnknown');
  return {
    source: name,
    key: `${name}/${dag}/backfill/${id}`,
    resolves: (state === 'succeeded' && isAllOwn) || (state === 'cancelled' && !hasUnknownOutcome),
    subject: `Relatch: backfill of ${dag} ${hasEnded(backfill) ? state : `is ${state}`}, ${counts.failed} of ${plan.total} dates failed`,
    details: [
      `Succeeded: ${counts.succeeded}, failed: ${counts.failed}, cancelled: ${counts.cancelled}, skipped: ${counts.skipped}.`,
      ...(news ? [`New in this summary: ${news}.`] : []),
      ...examples.map(exampleText),
    ],
    links: [
      ...pageLinks(pageLink(pageUrl, { dag, view: 'backfill', id })),
      ...jobLinks(examples.flatMap(({ tasks }) => tasks)),
    ],
    advice: adviceFor(program, backfill),
  };
}
