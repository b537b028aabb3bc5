import type { BackfillDocument, BackfillSummary, DateDocument, ListedBackfill } from '../model/backfill/documents.js';
import { countsByKind, dateKind, dateRemarks } from '../model/backfill/kinds.js';
import { countEach, duration } from '../model/summaries.js';
import type { ProgressLine } from './output.js';
import { columns, tally } from './text.js';

const BAR_WIDTH = 20;

export function backfillText(backfill: BackfillDocument, shows: (date: DateDocument) => boolean = () => true): string {
  const { dag, id, total, from, to, dates, note, warning } = backfill;
  const rows = dates
    .filter(shows)
    .map((date) => [
      `  ${date.logicalDate}`,
      date.action ?? date.state,
      [date.reason, ...dateRemarks(date)].filter(Boolean).join(': '),
    ]);
  const range = `${total} ${total === 1 ? 'date' : 'dates'} from ${from} to ${to}`;
  const head = backfill.dryRun
    ? [`Dry run for ${dag}: nothing was started.`, `${range}: ${tally(countEach(dates.map(dateKind)))}`]
    : [`Backfill ${id} of ${dag}: ${stateOf(backfill)}`, `${range}: ${tally(countsByKind(backfill))}`];
  return [...columns(rows), ...head, ...[note, warning].filter(Boolean)].join('\n');
}

export function backfillsText(dag: string, backfills: ListedBackfill[]): string {
  if (backfills.length === 0) return `No backfills of ${dag}.`;
  const rows = backfills.map(({ id, state, createdAt, from, to, counts }) => [
    id,
    state,
    createdAt,
    from,
    to,
    tally(counts),
  ]);
  return columns([['ID', 'STATE', 'CREATED', 'FROM', 'TO', 'DATES'], ...rows]).join('\n');
}

function stateOf({ state, cancelling }: BackfillSummary): string {
  return cancelling ? 'cancelling' : state;
}

/** A reading of a backfill, and when it was made. */
export interface Reading {
  backfill: BackfillSummary;
  at: number;
}

/** The pace is that of the runs that ended since `first`: a skipped date takes no time, and neither did a pause. */
function timeLeft(first: Reading, latest: Reading): number | undefined {
  const ran = ({ backfill: { counts } }: Reading) => counts.succeeded + counts.failed;
  const ended = ran(latest) - ran(first);
  const { pending, running } = latest.backfill.counts;
  return ended > 0 && pending + running > 0 ? ((latest.at - first.at) / ended) * (pending + running) : undefined;
}

export function backfillProgress(first: Reading, latest: Reading): ProgressLine {
  const { total, neverStarted, cancelling } = latest.backfill;
  const counts = countsByKind(latest.backfill);
  const { pending, ...reached } = counts;
  const over = total - pending - counts.running - neverStarted;
  const bar = '#'.repeat(Math.floor((BAR_WIDTH * over) / total)).padEnd(BAR_WIDTH, '-');
  const left = cancelling ? undefined : timeLeft(first, latest);
  const parts = [`[${bar}] ${over}/${total}`, left !== undefined && `about ${duration(left)} left`, tally(reached)];
  return { text: parts.filter(Boolean).join('  '), change: tally(counts) };
}
