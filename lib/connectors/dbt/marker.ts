import { MINUTE } from '../../model/time/time.js';
import type { AttemptCall } from '../connector.js';
import { ConnectorError } from '../connector-error.js';
import { ask, type DbtRun, dataOf, listRuns, runSchema } from './api.js';
import type { DbtCredentials } from './credentials.js';

// dbt Cloud has no idempotency key, so a run carries its attempt's key in `cause`, and is found by that.

/** dbt Cloud fails a trigger with a longer one. */
const CAUSE_LENGTH = 255;
/** How far dbt Cloud's clock may be behind ours. */
const CLOCK_MARGIN = 10 * MINUTE;
const PAGE_SIZE = 100;
const MAX_PAGES = 50;
const WITH_TRIGGER = { include_related: '["trigger"]' };

const markerOf = (key: string) => `[relatch ${key}]`;

/** The user's cause, cut short where the marker needs the room. */
export function markedCause(cause: string, key: string): string {
  const marker = markerOf(key);
  return `${[...cause].slice(0, CAUSE_LENGTH - marker.length - 1).join('')} ${marker}`;
}

/** The job's runs that carry this attempt's marker, oldest first. It throws unless an empty list is proof. */
export async function markedRuns(job: string, call: AttemptCall<DbtCredentials>): Promise<DbtRun[]> {
  const marked = new Map<string, DbtRun>();
  const unmarked: DbtRun[] = [];
  const isOurs = (run: DbtRun) => run.trigger?.cause.includes(markerOf(call.key));
  for await (const run of runsSince(job, call)) {
    if (isOurs(run)) marked.set(run.id, run);
    else if (!run.trigger) unmarked.push(run);
  }
  if (marked.size > 0) return [...marked.values()].reverse();

  let hidden: string | undefined;
  for (const { id } of unmarked.reverse()) {
    const run = dataOf(await ask(call, 'GET', `/runs/${id}/`, { query: WITH_TRIGGER }), runSchema);
    if (isOurs(run)) return [run];
    if (!run.trigger) hidden = id;
  }
  if (hidden === undefined) return [];
  throw new ConnectorError(
    'CauseNotShown',
    `dbt Cloud does not show the cause of run ${hidden}, which may be this task's.`,
  );
}

/** Newest first. In that order a run that starts between two pages can repeat an entry, but not hide one. */
async function* runsSince(job: string, call: AttemptCall<DbtCredentials>): AsyncGenerator<DbtRun> {
  const query = { job_definition_id: job, order_by: '-id', limit: PAGE_SIZE, ...WITH_TRIGGER };
  let offset = 0;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await listRuns(call, { ...query, offset });
    if (page.length === 0) return;
    for (const run of page) {
      if (run.created_at !== undefined && run.created_at < call.since - CLOCK_MARGIN) return;
      yield run;
    }
    offset += page.length;
  }
  const message = `dbt Cloud job ${job} has had over ${offset} runs since the submit, and older ones are not searched.`;
  throw new ConnectorError('HistoryTooLong', message, { persistence: 'final' });
}
