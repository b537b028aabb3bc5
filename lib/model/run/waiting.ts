import { isItem, nodeIdOf } from '../dag/ids.js';
import { isHeld } from '../events/loops.js';
import type { DagState } from '../format/dag-state.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import type { Waiting } from '../format/waiting.js';
import { liveJob } from '../job/attempts.js';
import { runOfQueue } from '../job/wait-queues.js';
import type { Explanation } from '../remedies.js';
import { remedy } from '../remedies.js';
import { instantOrNull } from '../time/time.js';
import { upstreamOf } from './nodes.js';
import { generationOf, isActiveIn, isRetired, isSettled } from './tries.js';

/** Why a task or a run is not going on. `until` is when that ends at the latest, where that is known. */
export interface WaitingDocument extends Explanation {
  reason: Waiting['reason'] | 'upstream' | 'queue';
  until: string | null;
}

const NAMED = 5;

function listOf(names: readonly string[]): string {
  return names.slice(0, NAMED).join(', ') + (names.length > NAMED ? ` and ${names.length - NAMED} more` : '');
}

/** For a task that is not over. One that follows its own job waits for nothing. */
export function taskWaiting(
  run: RunRecord,
  id: string,
  tasks: ReadonlyMap<string, TaskRecord>,
): WaitingDocument | null {
  const task = tasks.get(id);
  if (run.waitsForPast !== undefined && task?.waiting?.reason === 'previous_run') return runWaiting(run, undefined);
  if (run.state !== 'running') return null;
  const entered = task && isActiveIn(run, task) ? task : undefined;
  if (entered?.outage) {
    const { name, message } = entered.outage.error;
    return { reason: 'vendor', message: `An answer from the vendor. ${name}: ${message}`, until: null };
  }
  const open = task && (task.intent ?? liveJob(task));
  if (open && entered && open.generation < generationOf(run, id) && !isRetired(run, id)) {
    const job = liveJob(entered)?.jobId;
    return {
      reason: 'old_job',
      message: `The end of ${job ? `job ${job}` : 'a job'} from before the rerun.`,
      until: null,
    };
  }
  if (entered?.waiting) {
    const { reason, message, remedies, until } = entered.waiting;
    return { reason, message, remedies, until: instantOrNull(until) };
  }
  if (entered && open?.queue?.kind === 'run') {
    const { dag, runId } = runOfQueue(open.queue);
    return { reason: 'dag', message: `The end of the run of "${dag}" for ${runId}.`, until: null };
  }
  if (open || run.stop) return null;
  if (entered?.items && entered.state === 'running') return waitingOfItems(run, entered, tasks);
  const awaited = upstreamOf(run, id).filter((upstream) => !isSettled(run, tasks.get(upstream)));
  if (awaited.length > 0) return { reason: 'upstream', message: `The end of ${listOf(awaited)}.`, until: null };
  const retired = run.added?.includes(id) && run.retired?.find((other) => !isSettled(run, tasks.get(other)));
  if (!retired) return null;
  const message = `The end of the job of "${retired}", which a deployment removed: this task may be its new name.`;
  return { reason: 'old_job', message, until: null };
}

/** A mapped task waits only if all of its running items do, and then as the first. Items that were not read say nothing. */
function waitingOfItems(run: RunRecord, head: TaskRecord, tasks: ReadonlyMap<string, TaskRecord>) {
  const running = [...tasks.values()].filter(
    ({ task, state }) => isItem(task) && nodeIdOf(task) === head.task && state === 'running',
  );
  const [first] = running;
  return first && running.every(({ waiting }) => waiting) ? taskWaiting(run, first.task, tasks) : null;
}

/** What a queued run is behind. */
export function runWaiting(run: RunRecord, dag: DagState | undefined): WaitingDocument | null {
  if (run.state !== 'pending') return null;
  if (run.waitsForPast !== undefined) return { reason: 'previous_run', ...run.waitsForPast, until: null };
  const queued = (message: string): WaitingDocument => ({ reason: 'queue', message, until: null });
  if (dag && isHeld(dag) && run.start.by === 'event') {
    return {
      ...queued('The dag is held, because it may be triggering itself.'),
      remedies: [remedy('To go on', 'resumeDag', dag)],
    };
  }
  if (dag?.paused && (run.start.by === 'schedule' || run.start.by === 'event')) {
    return { ...queued('The dag is paused.'), remedies: [remedy('To go on', 'resumeDag', dag)] };
  }
  const active = dag?.active.toSorted() ?? [];
  const holders =
    active.length > 0 ? `, now held by the ${active.length > 1 ? 'runs' : 'run'} of ${listOf(active)}` : '';
  const others = (dag?.queued ?? 0) > 1 ? ` ${dag?.queued} runs are queued, and the oldest date goes first.` : '';
  return queued(`A slot under maxActiveRuns${holders}.${others}`);
}

/** For a queued run of a dag that is no longer deployed, whatever it was behind. */
export const AWAITS_REMOVAL: WaitingDocument = {
  reason: 'deployment',
  message: 'A deployment removed the dag. Unless it is deployed again, this run is cancelled within ten minutes.',
  until: null,
};
