import { settingsSchema } from '../../model/dag/task.js';
import { type JobState, STEPS_PER_EXECUTION } from '../../model/format/payloads.js';
import type { RunRecord, TaskRecord } from '../../model/format/records.js';
import { deadlineOf, liveJob, mayHaveJob } from '../../model/job/attempts.js';
import { withLooseCancel } from '../../model/job/cancels.js';
import {
  behindRetired,
  endedRetiredTask,
  enteredRetiredTask,
  enteredTask,
  stoppingTask,
} from '../../model/job/entry.js';
import { pollDelay } from '../../model/job/polling.js';
import { type Move, nextStep, onGate } from '../../model/job/rule.js';
import { taskDocument } from '../../model/run/documents.js';
import { isRetired, ownerOf } from '../../model/run/ownership.js';
import { isOver } from '../../model/run/states.js';
import { fitsRun, movingOn } from '../../model/run/takeover.js';
import { SECOND } from '../../model/time/time.js';
import { getRun } from '../../store/runs.js';
import { untilCommitted } from '../../store/table.js';
import { getTask, type StoredTask } from '../../store/tasks.js';
import { askStatus, cancelJob, learnFrom } from './follow.js';
import { readGate } from './gates.js';
import { send, settleIntent } from './intents.js';
import { save } from './save.js';
import type { JobContext } from './vendors.js';

/** After this long an invocation begins nothing new, so that what it has begun can finish. */
const WORKING_TIME = 20 * SECOND;

export type StepResult =
  | (JobState & { next: 'wait'; waitSeconds: number })
  /** `continue` asks the parent for a new execution; `stopped` hands the run to the control function: to close it if it is stopping, and else to replace its execution. */
  | { next: 'continue' | 'stopped'; run: JobState['run'] }
  | { next: 'done'; result: object };

/** One step of one task, with the run as that step read it. */
interface Stepping {
  context: JobContext;
  run: RunRecord;
  state: JobState & { since: number };
  execution: string;
}

const SUPERSEDED: StepResult = { next: 'done', result: { note: 'The run has been stopped, or has another owner.' } };

/** Takes a task as far as it can go without waiting. Any number of these may run at once, and die anywhere. */
export function stepTask(context: JobContext, state: JobState, execution: string): Promise<StepResult> {
  const began = context.now();
  return untilCommitted(async () => {
    const [run, stored] = await Promise.all([
      getRun(context.table, state.run),
      getTask(context.table, { ...state.run, task: state.task }),
    ]);
    if (!run || ownerOf(run) !== state.run.owner) return SUPERSEDED;
    const entered = enter(context, run, state.task, stored);
    if (entered?.owner !== state.run.owner) return resultOf(run, entered, state);

    const since = state.since ?? began;
    const task = entered.owner === stored?.owner ? entered : { ...entered, execution };
    const move = await advance(
      { context, run, state: { ...state, since }, execution },
      task,
      stored,
      began + WORKING_TIME,
    );
    if (!move) return undefined;
    if (move.call === 'takeover') return { next: 'stopped', run: state.run };
    if (!isOver(move.task.state)) return waiting(context, { ...state, since }, move);
    if (stored?.state === 'running' && !stored.trouble) await learnFrom(context, move.task, state.activeAt);
    return resultOf(run, move.task, state);
  });
}

function definitionOf(context: JobContext, run: RunRecord, taskId: string) {
  const dag = context.deployment.dag(run.dag);
  const spec = dag?.tasks.find(({ id }) => id === taskId);
  return dag && spec && { dag, spec };
}

function enter(context: JobContext, run: RunRecord, taskId: string, stored: StoredTask | undefined) {
  if (run.stop) return stored && stoppingTask(run, stored, context.now());
  if (isRetired(run, taskId)) return stored && enteredRetiredTask(run, stored, context.now());
  const settings = definitionOf(context, run, taskId)?.spec.settings ?? stored?.settings ?? settingsSchema.parse({});
  return enteredTask(run, taskId, stored, settings, context.now());
}

/** Undefined means that the record changed under this invocation, which must read it again. */
async function advance(
  stepping: Stepping,
  entered: TaskRecord,
  read: StoredTask | undefined,
  until: number,
): Promise<Move | undefined> {
  const { context } = stepping;
  let stored = read;
  let move: Move = { task: entered };
  for (;;) {
    const over = isOver(move.task.state);
    if (!over && move.wait === undefined && !move.call && context.now() > until) move = { ...move, wait: 0 };
    // Passing the gate or entering is not worth a write of its own.
    if (over || move.wait !== undefined || move.call || move.task.attempt !== stored?.attempt) {
      const next = move.call === 'cancel' ? withLooseCancel(move.task, context.uuid(), context.now()) : move.task;
      stored = await save(context, next, stored);
      if (!stored) return undefined;
      const job = liveJob(stored);
      if (move.call === 'send' && stored.intent) {
        const sent = await send(context, stored, stored.intent);
        if (sent.task.owner !== entered.owner) return undefined;
        [move, stored] = [sent, sent.task];
        continue;
      }
      if (move.call === 'cancel' && job) {
        move = await cancelJob(context, stored, job);
        continue;
      }
      if (over || move.wait !== undefined || move.call === 'takeover') return { ...move, task: stored };
    }
    move = await decide(stepping, move.task);
  }
}

async function decide(stepping: Stepping, task: TaskRecord): Promise<Move> {
  const { context, run, state } = stepping;
  const step = nextStep(task, context.now());
  if (step.do === 'store') return step.move;
  if (step.do === 'settle') return settleIntent(context, task, step.intent);
  if (step.do === 'ask') return askStatus(context, task, step.job);

  // What is left needs the task's definition.
  if (isRetired(run, task.task)) return { task: endedRetiredTask(task) };
  const definition = definitionOf(context, run, task.task);
  if (!definition || !fitsRun(run, definition.spec)) return movingOn(run, task, context.now());
  if (step.do === 'gate') {
    const gate = await readGate(context.table, run, task, definition.spec);
    return onGate(task, gate, run.skip.includes(task.task), state.since, context.now());
  }
  const held = run.added?.includes(task.task) && (await outwaitRetired(stepping, task));
  if (held) return held;
  // Templates and timetables are loaded only here, because a poll needs neither.
  const { beginAttempt } = await import('./begin.js');
  return beginAttempt(context, definition.dag, definition.spec, run, task);
}

/**
 * An added task may be a retired one under a new id, so it starts no job while one of theirs may be running. The
 * execution has no state for a retired task, so the added one takes that task's steps for it.
 */
async function outwaitRetired(
  { context, run, state, execution }: Stepping,
  task: TaskRecord,
): Promise<Move | undefined> {
  for (const id of run.retired ?? []) {
    const read = () => getTask(context.table, { ...run, task: id });
    const before = await read();
    if (!before || !mayHaveJob(before)) continue;
    const result = await stepTask(context, { run: state.run, task: id, steps: 0 }, execution);
    const after = await read();
    if (after && mayHaveJob(after))
      return behindRetired(run, task, after, result.next === 'wait' ? result.waitSeconds : 1);
  }
  return undefined;
}

function waiting(context: JobContext, state: JobState, { task, wait = 0 }: Move): StepResult {
  const steps = state.steps + 1;
  if (steps >= STEPS_PER_EXECUTION) return { next: 'continue', run: state.run };
  const now = context.now();
  const job = liveJob(task);
  if (wait !== 'poll' || !job) return { ...state, steps, next: 'wait', waitSeconds: Math.ceil(Number(wait)) };

  const elapsedSeconds = (now - job.startedAt) / SECOND;
  const delay =
    task.settings.pollSeconds ?? pollDelay({ elapsedSeconds, durations: task.durations, random: context.random() });
  const waitSeconds = Math.max(0, Math.ceil(Math.min(delay, (deadlineOf(job) - now) / SECOND)));
  return { ...state, steps, activeAt: now, next: 'wait', waitSeconds };
}

function resultOf(run: RunRecord, task: TaskRecord | undefined, state: JobState): StepResult {
  if (run.stop) return { next: 'stopped', run: state.run };
  const { state: taskState, jobId, url, decision, error } = taskDocument(run, task);
  return { next: 'done', result: { state: taskState, jobId, url, decision, error } };
}
