import { clipped } from '../model/alerts/notice.js';
import { itemId } from '../model/dag/ids.js';
import type { ErrorInfo } from '../model/errors.js';
import { fieldsText } from '../model/fields-text.js';
import type { TaskState } from '../model/format/common.js';
import { type ActionDocument, actionText } from '../model/run/action-text.js';
import type { RunDocument, TaskDocument } from '../model/run/documents.js';
import type { WaitingDocument } from '../model/run/waiting.js';
import { countEach, duration, endsInTimeout, whySkipped } from '../model/summaries.js';
import { SECOND } from '../model/time/time.js';
import type { FoundRuns } from '../operations/queries/find-runs.js';
import type { DagSummary, RunSummary, RunsPage } from '../operations/queries/listings.js';
import type { ProgressLine } from './output.js';
import { columns, indented, tally } from './text.js';

const OUTPUT_SHOWN = 200;

const errorText = ({ name, message }: ErrorInfo) => `${name}: ${message}`;

function durationText({ seconds }: { seconds: number | null }): string {
  return seconds === null ? '' : duration(seconds * SECOND);
}

/** A run's id and its key, on one line whatever the key holds. */
function runTitle({ runId, key }: Pick<RunSummary, 'runId' | 'key'>): string {
  return key === null ? runId : `${runId} (key ${JSON.stringify(key)})`;
}

function runState(run: RunDocument): string {
  if (run.stopping) return 'stopping';
  if (run.waiting?.reason === 'previous_run') return 'pending, waits for the past';
  if (run.dismissed) return 'failed, dismissed';
  return run.state === 'pending' ? 'pending, queued' : run.state;
}

/** The message comes last, because it may end in a command. */
function waitingText(waiting: WaitingDocument): string {
  const end = waiting.until ? ` (${endsInTimeout(waiting) ? 'times out at' : 'until'} ${waiting.until})` : '';
  return `Waiting${end}: ${waiting.message}`;
}

const BAR_WIDTH = 20;
const ITEMS_SHOWN = 10;

function shareDone(counts: Record<TaskState, number>): { done: number; size: number; filled: number } {
  const size = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const done = size - counts.pending - counts.running;
  return { done, size, filled: Math.floor((BAR_WIDTH * done) / Math.max(size, 1)) };
}

function itemsText(counts: Record<TaskState, number>): string {
  const { done, size, filled } = shareDone(counts);
  if (size === 0) return '';
  const bar = done < size ? `[${'#'.repeat(filled).padEnd(BAR_WIDTH, '.')}] ${done}/${size}` : `${size} items:`;
  return `${bar} ${tally({ ...counts, pending: 0 })}`.trimEnd();
}

/** Every item of a short list. Of a long one, the first that have failed or are running. */
function itemLines(id: string, { items = [] }: TaskDocument): string[] {
  const isShort = items.length <= ITEMS_SHOWN;
  const notable = isShort
    ? items
    : ['failed', 'running'].flatMap((state) => items.filter((item) => item.state === state));
  const shown = notable.slice(0, ITEMS_SHOWN);
  const rows = columns(
    shown.map((item) => [...taskRow(itemId(id, item.index), item), clipped(JSON.stringify(item.item), 60)]),
  );
  const lines = shown.flatMap((item, place) => [rows[place] ?? '', ...taskDetails(item)]);
  if (notable.length > shown.length) lines.push(`  and ${notable.length - shown.length} more (--json gives all)`);
  return lines.map((line) => indented(line, 2));
}

function taskRow(id: string, task: TaskDocument): string[] {
  const attempt = task.attempts.at(-1)?.number ?? 0;
  const facts = [
    task.counts && itemsText(task.counts),
    task.jobId && `job ${task.jobId}`,
    task.decision,
    attempt > 1 && `attempt ${attempt}`,
    task.retired && 'no longer in the dag',
  ];
  return [`  ${id}`, task.state.padEnd('succeeded'.length), facts.filter(Boolean).join(', ')];
}

function taskDetails(task: TaskDocument): string[] {
  const { url, output, error, waiting, request } = task;
  const json = output && Object.keys(output).length > 0 ? JSON.stringify(output) : '';
  const details = [
    url,
    json.length > OUTPUT_SHOWN ? `${json.slice(0, OUTPUT_SHOWN)}... (--json gives all of it)` : json,
    error && errorText(error),
    whySkipped(task),
    waiting && waitingText(waiting),
    request ? `Sent:\n${indented(fieldsText(request), 2)}` : undefined,
  ];
  return details.flatMap((detail) => (detail ? [indented(detail, 4)] : []));
}

export function runText(run: RunDocument): string {
  const tasks = Object.entries(run.tasks);
  const rows = columns(tasks.map(([id, task]) => taskRow(id, task)));
  return [
    `${run.dag} ${runTitle(run)}: ${runState(run)}${run.endedAt ? ` after ${durationText(run)}` : ''}`,
    ...(Object.keys(run.params).length > 0 ? [`  params ${JSON.stringify(run.params)}`] : []),
    ...(run.error ? [indented(errorText(run.error), 2)] : []),
    ...(run.waiting ? [indented(waitingText(run.waiting), 2)] : []),
    ...(run.warning ? [indented(`Warning: ${run.warning}`, 2)] : []),
    ...tasks.flatMap(([id, task], index) => [rows[index], ...taskDetails(task), ...itemLines(id, task)]),
  ].join('\n');
}

export function historyLines(history: ActionDocument[]): string[] {
  return history.toReversed().map((action) => indented(`${action.at}  ${action.by} ${actionText(action)}`, 2));
}

export function runProgress(run: RunDocument): ProgressLine[] {
  const tasks = Object.entries(run.tasks);
  // That a task waits for its upstream tasks is plain from their own lines.
  const why = ({ waiting }: TaskDocument) => (waiting && waiting.reason !== 'upstream' ? waitingText(waiting) : '');
  const rows = tasks.map(([id, task]) => [...taskRow(id, task), why(task)]);
  // Where lines cannot be redrawn, a mapped task gets a new one for each step of its bar, and not for each item.
  const changes = tasks.map(([id, { state, counts }], index) =>
    (counts ? [id, state, shareDone(counts).filled] : rows[index])?.join(),
  );
  const head = `${run.dag} ${runTitle(run)}: ${runState(run)}`;
  return [
    { text: `${head} (${tally(countEach(tasks.map(([, { state }]) => state)))})`, change: head },
    ...(run.waiting?.remedies ? [{ text: waitingText(run.waiting), change: run.waiting.message }] : []),
    ...columns(rows).map((text, index) => ({ text, change: changes[index] })),
  ];
}

export function runsText(found: RunsPage | FoundRuns): string {
  const cells = (run: RunSummary) => [
    runTitle(run),
    run.state,
    run.startedBy,
    durationText(run),
    tally(countEach(Object.values(run.taskStates))),
  ];
  const head = ['RUN', 'STATE', 'STARTED BY', 'TOOK', 'TASKS'];
  if (!('warning' in found)) {
    return found.runs.length === 0 ? `No runs of ${found.dag}.` : columns([head, ...found.runs.map(cells)]).join('\n');
  }
  const rows = found.runs.map((run) => [run.startedAt, run.dag, ...cells(run)]);
  return rows.length === 0 ? 'No runs match.' : columns([['STARTED', 'DAG', ...head], ...rows]).join('\n');
}

export function dagsText(dags: DagSummary[]): string {
  const rows = dags.map(
    ({ id, schedule, startOn, timeZone, paused, nextTick, tasks, recent: [latest], open, tags }) => [
      id,
      [schedule && `${schedule} (${timeZone})`, startOn && 'on events'].filter(Boolean).join(', ') || 'none',
      (schedule ?? startOn) && paused ? 'paused' : (nextTick ?? ''),
      String(tasks.length),
      latest ? `${runTitle(latest)} ${latest.state}` : 'none',
      open ? durationText(open) + (open.runId === latest?.runId ? '' : ` (${open.runId})`) : '',
      tags.join(', '),
    ],
  );
  const [head, ...lines] = columns([
    ['DAG', 'SCHEDULE', 'NEXT TICK', 'TASKS', 'LATEST RUN', 'OPEN FOR', 'TAGS'],
    ...rows,
  ]);
  const described = dags.flatMap(({ description }, index) => [lines[index], description && indented(description, 2)]);
  return [head, ...described].filter(Boolean).join('\n');
}
