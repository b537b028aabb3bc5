import { itemId } from '../dag/ids.js';
import { digestOf } from '../digest.js';
import type { ErrorInfo } from '../errors.js';
import type { ItemList, Pass, PassMode, Tally } from '../format/items.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { abandoned, mayHaveJob } from '../job/attempts.js';
import { askAgainOrMark, remedy } from '../remedies.js';
import { isMapped } from './nodes.js';
import { enteredAs, type Situation } from './ready.js';
import { isOver } from './states.js';
import { areItemsLeftAlone, currentTry, isRetired, isSettled, retryNumberOf } from './tries.js';

// The heads of the tasks that share a `forEach`. They open and end together. The first, the *leader*, waits for their
// upstream tasks, has the list expanded and holds the pass.

/** In the order of the run's graph. A task that has not been reached has none. */
export type Heads = readonly (TaskRecord | undefined)[];

/** A head under the run's present try, and not over, whatever it was. Its items keep their own results. */
export function openedHead(id: string, stored: TaskRecord | undefined, situation: Situation): TaskRecord {
  const entered = enteredAs(id, stored, situation);
  const tryId = currentTry(situation.run, entered);
  if (!isOver(entered.state)) return { ...entered, tryId };
  const { ready, conditionMet, decision, error, leftOut, skippedBecause, cancel, ...kept } = abandoned(
    entered,
    situation.now,
  );
  return { ...kept, tryId, state: 'pending' };
}

/** The list that the items are to run on, unless one must be expanded first. A rerun of only some of the tasks keeps it. */
export function sharedList(run: RunRecord, heads: Heads): ItemList | undefined {
  return heads.find((head) => head?.items?.list && isMapped(run, head.task))?.items?.list;
}

/** Whether its items may have jobs that are not for the list to come. Beside the new items, they could do the same work. */
export function hasOldJobs(run: RunRecord, head: TaskRecord | undefined, list: ItemList | undefined): boolean {
  return head?.items?.mayHaveJobs === true && (isRetired(run, head.task) || !list || head.items.list?.id !== list.id);
}

/** A head whose `forEach` a deployment has taken away. It still has a list unless a rerun has asked for the work anew. */
export function asOneJob(head: TaskRecord): TaskRecord {
  if (!head.items?.list) return { ...head, items: undefined };
  const message =
    'A deployment took away its forEach after its list was expanded. As one job, it would repeat what its items have done.';
  const remedies = [remedy('To run it all the same', 'rerunFromTask', head)];
  return { ...head, state: 'failed', error: { name: 'DagChanged', message, remedies } };
}

/** It changes with whatever could make an item that was at rest go on. */
export function passKey(run: RunRecord, members: readonly string[], mode: PassMode, list: ItemList | undefined) {
  const retries = members.map((task) => retryNumberOf(run, { task }));
  return digestOf(mode, run.start.id, run.stop?.id, members, retries, list?.id);
}

/** Has a new pass begin, for a change to the items that the pass's key does not show. */
export function withPassOutdated(head: TaskRecord): TaskRecord {
  return head.items?.pass ? { ...head, items: { ...head.items, pass: { ...head.items.pass, key: '', id: '' } } } : head;
}

/** The head as a pass over its items begins. */
export function headInPass(head: TaskRecord, mode: PassMode, list: ItemList | undefined): TaskRecord {
  const items = { ...head.items, extent: head.items?.extent ?? 0, pass: undefined };
  const working = mode === 'work' && list && { list, extent: Math.max(items.extent, list.size), mayHaveJobs: true };
  return { ...head, state: 'running', waiting: undefined, items: { ...items, ...working } };
}

/**
 * Until its pass is over, the leader stands for the jobs of all the tasks' items. It ends last, so after a crash in between
 * a stop still finds that there is a pass to finish.
 */
export function withPass(leader: TaskRecord, pass: Pass): TaskRecord {
  return { ...leader, items: { extent: 0, ...leader.items, mayHaveJobs: true, pass } };
}

/** The head after a `follow` pass. `list` is the one to come. */
export function headAfterFollowing(
  run: RunRecord,
  head: TaskRecord,
  tally: Tally,
  list: ItemList | undefined,
): TaskRecord {
  const items = head.items && { ...head.items, mayHaveJobs: tally.withJob !== undefined };
  const followed: TaskRecord = { ...head, items, state: 'pending' };
  if (tally.withJob === undefined || !hasOldJobs(run, followed, list)) return followed;
  const item = { ...head, task: itemId(head.task, tally.withJob) };
  const message = `Item "${item.task}" of an earlier list may still have a job, so no new item can start.`;
  return { ...followed, state: 'failed', error: { name: 'OutcomeUnknown', message, remedies: [askAgainOrMark(item)] } };
}

/** The head as its items have ended. With `wasCancelled`, that some never ran is no failure. */
export function endedHead(run: RunRecord, head: TaskRecord, tally: Tally, wasCancelled: boolean): TaskRecord {
  const { counts, causes, withJob } = tally;
  const { succeeded = 0, failed = 0, cancelled = 0, upstream_failed = 0, skipped = 0 } = counts;
  const list = head.items?.list;
  const items = head.items && {
    ...head.items,
    counts: list && counts,
    mayHaveJobs: withJob !== undefined,
    pass: undefined,
  };
  const ended = { ...head, items, error: undefined, skippedBecause: undefined, leftOut: undefined };
  const isUnknown = causes.some(({ name }) => name === 'OutcomeUnknown');
  const isCancelled = wasCancelled || (failed === 0 && areItemsLeftAlone(run, head.task));
  if (isCancelled && !isUnknown && (cancelled > 0 || !list)) return { ...ended, state: 'cancelled' };
  if (failed + cancelled > 0) return { ...ended, state: 'failed', error: failureOf(head, tally, isUnknown) };
  if (upstream_failed > 0) return { ...ended, state: 'upstream_failed' };
  if (succeeded > 0) return { ...ended, state: 'succeeded' };
  if (run.skip.includes(head.task)) return { ...ended, state: 'skipped', leftOut: true };
  return {
    ...ended,
    state: 'skipped',
    skippedBecause: skipped > 0 ? 'All its items were skipped.' : 'Its list is empty.',
  };
}

function failureOf(head: TaskRecord, { counts, causes }: Tally, isUnknown: boolean): ErrorInfo {
  const { failed = 0, cancelled = 0 } = counts;
  const size = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const lines = causes.map(({ index, name, message, count }) => {
    const others = count > 1 ? ` and ${count - 1} more` : '';
    return `${itemId(head.task, index)}${others}: ${name}: ${message}`;
  });
  const summary = `Of ${size} items, ${failed} failed${cancelled > 0 ? ` and ${cancelled} were cancelled` : ''}.`;
  const remedies = [remedy('To retry those', 'retryTask', head)];
  return { name: isUnknown ? 'OutcomeUnknown' : 'ItemsFailed', message: [summary, ...lines].join('\n'), remedies };
}

/** A head whose end keeps all the others from running: the leader's, or that of one with a job that cannot be accounted for. */
export function blockingHead(run: RunRecord, heads: Heads): TaskRecord | undefined {
  const blocks = (head: TaskRecord, place: number) =>
    place === 0 || mayHaveJob(head) || head.error?.name === 'OutcomeUnknown';
  return heads.find((head, place) => head && isSettled(run, head) && head.state !== 'succeeded' && blocks(head, place));
}

export function blockedHead(head: TaskRecord, by: TaskRecord): TaskRecord {
  const { state, leftOut, skippedBecause, cancel } = by;
  return { ...head, state: state === 'failed' ? 'upstream_failed' : state, leftOut, skippedBecause, cancel };
}
