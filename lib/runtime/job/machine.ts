import { TRIGGER_DAG } from '../../model/dag/kinds.js';
import { type JobEnd, type JobState, STEPS_PER_EXECUTION, type StepCall } from '../../model/format/payloads.js';
import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import type { Waiter, WaitQueue } from '../../model/format/waiting.js';
import { deadlineOf, liveJob } from '../../model/job/attempts.js';
import { pollDelay } from '../../model/job/polling.js';
import type { Transition } from '../../model/job/transition.js';
import { distinctQueues, PARK_SECONDS, waiterOf } from '../../model/job/wait-queues.js';
import { countFalseWake, jobParkSeconds, pauseSeconds } from '../../model/job/wakes.js';
import { taskWithoutData } from '../../model/redaction.js';
import { taskDocument } from '../../model/run/documents.js';
import { isOver } from '../../model/run/states.js';
import { SECOND } from '../../model/time/time.js';
import { queuesWorthWaking } from '../waiting/due.js';
import { checkPoolHolder } from './pools.js';
import { stepTask } from './step.js';
import type { JobContext, VendorContext } from './vendors.js';

// The job machine's Step state: takes one step of a task, and tells the machine which state comes next.

type Pause = JobState & ({ next: 'wait'; waitSeconds: number } | { next: 'park'; waitSeconds: number; waiter: Waiter });
type End = Omit<JobEnd, 'queues'> & { next: 'advance' };

/** The control function does the waking, because in a VPC this function may have no way to Step Functions. */
export type StepRoute =
  | Pause
  | (Omit<Pause, 'next'> & { next: 'wake'; queues: WaitQueue[]; afterWake: Pause['next'] })
  | (End & { queues: WaitQueue[] });

export async function runStep(given: VendorContext, call: StepCall): Promise<StepRoute> {
  const freed: WaitQueue[] = [];
  const context: JobContext = {
    ...given,
    wake: async (queues) => void freed.push(...queues),
    connector: async (name) =>
      name === TRIGGER_DAG ? (await import('../dags/trigger.js')).triggerConnector(context) : given.connector(name),
  };
  const route = await routeOf(context, call);
  const queues = await queuesWorthWaking(context, distinctQueues(freed));
  if (route.next === 'advance') return { ...route, queues };
  return queues.length === 0
    ? route
    : { ...route, steps: route.steps + 1, next: 'wake', queues, afterWake: route.next };
}

async function routeOf(context: JobContext, { state, caller }: StepCall): Promise<Pause | End> {
  const end = { next: 'advance', dag: state.dag, runId: state.runId, task: state.task, hasFailed: false } as const;
  if (state.askOnly) return { ...end, result: { freed: await checkPoolHolder(context, state) } };
  const pause = pauseSeconds(state, context.now());
  if (pause > 0) return { ...state, steps: state.steps + 1, next: 'wait', waitSeconds: pause };
  const { run, task, transition } = await stepTask(context, state, caller.arn, state.steps >= STEPS_PER_EXECUTION);
  if (transition?.task.launch) return waitAfter(context, state, transition);
  if (run && task && isOver(task.state) && task.execution === caller.arn) return { ...end, ...outcomeOf(run, task) };
  return { ...end, result: { note: 'The task goes on without this execution, or its run has been stopped.' } };
}

function waitAfter(context: JobContext, before: JobState, transition: Transition): Pause {
  const state = { ...before, parkedUntil: undefined };
  const { task, wait = 0, parkSeconds } = transition;
  const steps = state.steps + 1;
  const waiter = waiterOf(task);
  const park = (waiter: Waiter, seconds: number): Extract<Pause, { next: 'park' }> => {
    return { ...state, steps: steps + 1, next: 'park', waitSeconds: Math.max(1, Math.ceil(seconds)), waiter };
  };
  if (waiter && parkSeconds !== undefined) return park(waiter, parkSeconds);
  const job = liveJob(task);
  if (wait !== 'poll' || !job) return { ...state, steps, next: 'wait', waitSeconds: Math.ceil(Number(wait)) };

  const now = context.now();
  const secondsLeft = (deadlineOf(job) - now) / SECOND;
  if (waiter && waiter.queue.kind !== 'job') return park(waiter, Math.min(PARK_SECONDS, secondsLeft));
  const elapsedSeconds = (now - job.startedAt) / SECOND;
  const delay =
    task.settings.pollSeconds ?? pollDelay({ elapsedSeconds, durations: task.durations, random: context.random() });
  if (!waiter) {
    return {
      ...state,
      steps,
      activeAt: now,
      next: 'wait',
      waitSeconds: Math.max(0, Math.ceil(Math.min(delay, secondsLeft))),
    };
  }
  const falseWakes = countFalseWake(before, now);
  const parked = park(
    waiter,
    Math.min(jobParkSeconds(delay, task.expectsWake === true, { falseWakes }, now), secondsLeft),
  );
  return { ...parked, activeAt: now, falseWakes, parkedUntil: now + parked.waitSeconds * SECOND };
}

function outcomeOf(run: RunRecord, task: TaskRecord): Pick<End, 'result' | 'hasFailed'> {
  const { state, jobId, url, decision, error } = taskDocument(run, taskWithoutData(task));
  const hasFailed = !run.stop && (state === 'failed' || state === 'cancelled');
  return { result: { state, jobId, url, decision, error: error && { ...error } }, hasFailed };
}
