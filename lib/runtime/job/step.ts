import type { JobState } from '../../model/format/payloads.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { liveJob } from '../../model/job/attempts.js';
import { withCancelInFlight } from '../../model/job/in-flight.js';
import { handedBack } from '../../model/job/rule.js';
import type { Transition } from '../../model/job/transition.js';
import { endsStep } from '../../model/job/transition.js';
import { runEndQueue, waiterOf } from '../../model/job/wait-queues.js';
import { backfillBehind } from '../../model/run/ownership.js';
import { isOver } from '../../model/run/states.js';
import { hasExecution } from '../../model/run/tries.js';
import { SECOND } from '../../model/time/time.js';
import { retryOnConflict, WriteConflict } from '../../store/conflicts.js';
import type { StoredRun } from '../../store/runs.js';
import { checkRun, getRun } from '../../store/runs.js';
import type { StoredTask } from '../../store/tasks.js';
import { getTask } from '../../store/tasks.js';
import { joinQueue } from '../waiting/queues.js';
import { decide } from './decide.js';
import { cancelJob, recordDuration, resumeJob } from './follow.js';
import { save } from './save.js';
import { send } from './send.js';
import type { JobContext } from './vendors.js';

// One step of one task: one invocation of the job function. It may die anywhere, or run twice at once. That is safe
// because a call that has an effect is made only after the record says so, and because of two steps that have read the
// same record, only one can store it.

/** After this long a step begins nothing new, so that what it has begun can finish before Lambda ends it. */
const WORKING_TIME = 20 * SECOND;

export interface StepResult {
  run?: RunRecord;
  task?: TaskRecord;
  /** The last transition that was stored. Without one, the task had ended or is no longer this execution's. */
  transition?: Transition;
}

interface Step {
  context: JobContext;
  /** The run and the task as this step first read them. */
  run: StoredRun;
  read: StoredTask;
  launchedAt: number;
  workUntil: number;
}

/** Takes a task as far as it can go without waiting. `isLast` is for an execution whose history is nearly full. */
export function stepTask(
  context: JobContext,
  state: JobState,
  execution: string,
  isLast: boolean,
): Promise<StepResult> {
  const workUntil = context.now() + WORKING_TIME;
  return retryOnConflict(async () => {
    const [run, read] = await Promise.all([getRun(context.table, state), getTask(context.table, state)]);
    if (!run || !read?.launch || read.execution !== execution || !hasExecution(run, read)) {
      // The invocation that stored the task's end may have died before it woke those who wait for that end.
      if (run && read && isOver(read.state)) await context.wake([runEndQueue(run, state.task)]);
      return { run, task: read };
    }

    const step = { context, run, read, launchedAt: read.launch.since, workUntil };
    const transition = await runTransitions(step, isLast ? handedBack(read) : { task: read });
    // After an outage, the time at which the end was noticed says little about how long the job took.
    if (isOver(transition.task.state) && !read.outage) await recordDuration(context, transition.task, state);
    return { run, task: transition.task, transition };
  });
}

/** Decides, stores and acts, again and again, until the task waits or ends. */
async function runTransitions(step: Step, first: Transition): Promise<Transition> {
  const { context } = step;
  let [transition, stored] = [first, step.read];
  for (;;) {
    transition = await decideUntilWriteIsDue(step, transition, stored);
    stored = await store(step, transition, stored);

    const isNewInQueue = await joinQueueOf(context, stored);
    const job = liveJob(stored);
    if (isNewInQueue && transition.parkSeconds !== undefined) {
      // What it waits for may have ended, and the queue been woken, just before it joined. So it checks once more.
      transition = { task: stored };
    } else if (transition.call === 'send' && stored.intent) {
      const sent = await send(context, stored, stored.intent);
      checkStillOurs(step, sent.task);
      [transition, stored] = [sent, sent.task];
    } else if (transition.call === 'cancel' && job) {
      transition = await cancelJob(context, stored, job);
    } else if (transition.call === 'resume' && job) {
      transition = await resumeJob(context, stored, job);
    } else if (endsStep(transition)) {
      return { ...transition, task: stored };
    } else {
      transition = { task: stored };
    }
  }
}

/** Saves writes: a transition is stored only before a wait or a call, or if it has changed what is known of a job. */
async function decideUntilWriteIsDue(step: Step, first: Transition, stored: StoredTask): Promise<Transition> {
  const { context, run, launchedAt, workUntil } = step;
  for (let transition = first; ; transition = await decide(context, run, transition.task, launchedAt)) {
    if (endsStep(transition) || transition.call) return transition;
    if (context.now() > workUntil) return { ...transition, wait: 0, waiting: transition.task.waiting };
    if (transition.task.attempt !== stored.attempt) return transition;
  }
}

function store({ context, run }: Step, transition: Transition, before: StoredTask): Promise<StoredTask> {
  const { call, waiting: why } = transition;
  const task = call === 'cancel' ? withCancelInFlight(transition.task, context.uuid(), context.now()) : transition.task;
  const waiting = why?.queue && backfillBehind(run) ? { ...why, ofBackfill: true } : why;
  // A person may have stopped the run since it was read. Their stop would not know of this job, so the write that
  // permits a send fails if the run has changed.
  return save(context, { ...task, waiting }, before, ...(call === 'send' ? [checkRun(run)] : []));
}

async function joinQueueOf({ table }: JobContext, task: TaskRecord): Promise<boolean> {
  const waiter = task.waiting?.queue && waiterOf(task);
  return waiter !== undefined && joinQueue(table, waiter);
}

/** A submit's reply is stored even if a stop or a new start has taken the task meanwhile. This step then goes no further. */
function checkStillOurs({ read }: Step, task: TaskRecord): void {
  if (task.execution === read.execution && task.tryId.startId === read.tryId.startId) return;
  throw new WriteConflict('The task was given to another execution while its submit was under way.');
}
