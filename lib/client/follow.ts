import type { BackfillDocument, BackfillSummary } from '../model/backfill/documents.js';
import { backfillSummary } from '../model/backfill/documents.js';
import type { RunKey } from '../model/format/common.js';
import { taskInput } from '../model/format/inputs.js';
import type { RunDocument } from '../model/run/documents.js';
import { isActive, isOver } from '../model/run/states.js';
import type { Table } from '../store/table.js';
import { readNamedTask, requireBackfill, requireRun, viewBackfill } from '../store/views.js';
import type { RelatchClient } from './client.js';
import type { FollowOptions, PollOptions } from './poll.js';
import { poll } from './poll.js';

// Waiting for work to end, by reading it again and again.

/** Waits until the run is over and the given execution, which still has its alert to send then, has closed. */
export function followRun(
  { stack }: RelatchClient,
  run: RunKey & { executionArn?: string },
  options: FollowOptions<RunDocument> = {},
): Promise<RunDocument> {
  return poll(async () => {
    const document = await stack.readRun(run);
    await options.onProgress?.(document);
    if (!isOver(document.state)) return undefined;
    // DescribeExecution has a small quota for the whole account, so it is not asked while the run goes on.
    const execution = run.executionArn ? await stack.aws.describeExecution(run.executionArn) : undefined;
    if (execution?.status === 'RUNNING') return undefined;
    const isCut =
      document.startedBy === 'event' ||
      Object.values(document.tasks).some(({ hasMoreOutput, counts }) => hasMoreOutput || counts);
    return isCut ? stack.readRun(run, { wholeOutputs: true, items: true }) : document;
  }, options);
}

export function followTask(
  { stack }: RelatchClient,
  run: RunKey,
  task: string,
  options: PollOptions = {},
): Promise<RunDocument> {
  return poll(async () => {
    const { state } = await stack.read(async (table) =>
      readNamedTask(table, await requireRun(table, run), taskInput.parse(task)),
    );
    return isOver(state) ? stack.readRun(run, { items: true }) : undefined;
  }, options);
}

/** Waits until the backfill has ended, or is paused with no cancel under way. */
export function followBackfill(
  { stack }: RelatchClient,
  { dag, id }: Pick<BackfillSummary, 'dag' | 'id'>,
  options: FollowOptions<BackfillSummary> = {},
): Promise<BackfillDocument> {
  const check = async (table: Table) => {
    const backfill = await requireBackfill(table, dag, id);
    options.onProgress?.(backfillSummary(backfill));
    const resting = backfill.state === 'paused' && !backfill.cancelling;
    return resting || !isActive(backfill) ? viewBackfill(table, backfill) : undefined;
  };
  return poll(() => stack.read(check), options);
}
