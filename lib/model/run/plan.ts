import { isItem } from '../dag/ids.js';
import type { Dag, TaskSpec } from '../dag/manifest.js';
import { digestOf } from '../digest.js';
import { Refusal } from '../errors.js';
import type { TaskState } from '../format/common.js';
import type { StartPlan, TaskPlan } from '../format/plans.js';
import type { RunRecord } from '../format/run-record.js';
import type { TaskRecord } from '../format/task-record.js';
import { isFromBeforeRerun, liveJob, mayHaveJobs } from '../job/attempts.js';
import { enteredTask, needsCancel, stopCancels } from '../job/entry.js';
import { formatInZone } from '../time/dates.js';
import { dayOf } from './calendar.js';
import { cancelledTask } from './cancel-task.js';
import { afterRenames, renameWarning } from './graph-changes.js';
import { runName } from './ids.js';
import { idSeenBy, isMapped, membersOf } from './nodes.js';
import { resetBy, retriedRun } from './retry.js';
import { type NewRun, type StartRequest, startedRun } from './run.js';
import { isOver } from './states.js';
import { itemsOf, retryNumberOf } from './tries.js';
import { applyTriggerRule } from './trigger-rules.js';

// What an action on a run will do. It is found by playing the action through the rules that will carry it out, so
// nothing here decides whether a task runs.

/** A run's records as they are stored now. */
export interface StoredWork {
  run: RunRecord | undefined;
  tasks: readonly TaskRecord[];
}

export function planOfStart(
  dag: Dag,
  target: NewRun,
  stored: StoredWork,
  request: StartRequest,
  now: number,
): StartPlan {
  const { runId, logicalDate, calendar } = target;
  const start = { id: 'planned', by: 'person' as const, at: now };
  const started = startedRun(dag, target, stored.run, request, start, stored.tasks);
  const { run, records } = afterRenames(started, dag, stored.tasks);
  const tasks = planTasks(dag, run, records, now);
  const instant = Date.parse(logicalDate);
  const isEarly = !stored.run && instant > now;
  const early = `${formatInZone(instant, dag.timeZone)} is in the future, and the run starts now.`;
  return {
    dag: dag.id,
    runId,
    logicalDate,
    existing: stored.run?.state ?? null,
    params: { ...dag.params, ...run.params },
    tasks,
    warnings: [isEarly ? early : undefined, renameWarning(run)].filter((warning) => warning !== undefined),
    // The request carries its own params. The others are the dag's, or came with the run's latest start.
    // After a change of schedule the same instant may stand for another day, or for none.
    digest: digestOf(
      logicalDate,
      stored.run?.start.id,
      tasks,
      dag.params,
      dayOf({ logicalDate, calendar }),
      calendar.isTick,
    ),
  };
}

/** The plan names only the tasks that the `retry` resets, so it holds while the others go on. */
export function planOfRetry(
  dag: Dag,
  before: RunRecord,
  stored: readonly TaskRecord[],
  task: string,
  now: number,
): StartPlan {
  const reset = resetBy(dag, before, stored, task);
  const { run, records } = afterRenames(retriedRun(before, reset, now), dag, stored);
  const isReset = (id: string) => [id, ...(records.get(id)?.formerIds ?? [])].some((each) => reset.includes(each));
  const mayHaveJobsOf = (id: string) => stored.some((record) => record.task === id && mayHaveJobs(record));
  const plans = Object.entries(planTasks(dag, run, records, now)).filter(([id]) => isReset(id));
  // All the tasks that share a `forEach` are opened again, but only some have items to repeat.
  const siblings = isMapped(before, task) ? membersOf(before, task) : [];
  const tasks = Object.fromEntries(
    plans.flatMap(([id, plan]): [string, TaskPlan][] => {
      if (!siblings.includes(id)) return [[id, plan]];
      if (!isItem(task)) return reset.includes(itemsOf(id, 'upstream_failed')) ? [[id, plan]] : [];
      const item = idSeenBy(before, task, id);
      // Its head would rejoin the jobs of other items.
      return reset.includes(item) ? [[item, plan === 'rejoin' && !mayHaveJobsOf(item) ? 'start' : plan]] : [];
    }),
  );
  return {
    ...runName(run),
    existing: before.state,
    params: { ...dag.params, ...run.params },
    tasks,
    warnings: [],
    digest: digestOf(run.runId, run.start.id, retryNumberOf(before, { task }), tasks),
  };
}

/** The ways in which a task can end. The first is the one if every job succeeds. */
type Endings = TaskRecord[];

/**
 * To find whether a task can run at all, its trigger rule is tried against these scenarios and not against every
 * combination. A rule only asks whether some or all upstream tasks ended in some way, so the extremes are enough. Each
 * lists the states that upstream tasks end in if they can. The first is the one in which every job succeeds.
 */
const UPSTREAM_SCENARIOS: TaskState[][] = [
  [],
  ['succeeded', 'skipped'],
  ['skipped', 'succeeded'],
  ['failed', 'upstream_failed'],
];

/** The scenario in which every upstream task is skipped that can be. */
const WITH_SKIPS = 2;

function endingIn(states: TaskState[], endings: Endings = []): TaskRecord | undefined {
  return states.flatMap((state) => endings.filter((ending) => ending.state === state))[0] ?? endings[0];
}

function planTasks(dag: Dag, run: RunRecord, records: Map<string, TaskRecord>, now: number): Record<string, TaskPlan> {
  const endingsOf = new Map<string, Endings>();
  // A `retry` keeps the run's own graph, which may not be the deployed one.
  const specs = run.graph.flatMap(({ id, after }) =>
    dag.tasks.filter((spec) => spec.id === id).map((spec) => ({ ...spec, after })),
  );
  const plans = specs.map((spec) => {
    const entered = enteredTask(run, spec.id, records.get(spec.id), spec.settings, now);
    const { plan, endings } = planTask(run, spec, entered, endingsOf);
    // One of each kind, or the lists would grow with every step downstream.
    endingsOf.set(spec.id, [
      ...new Map(endings.map((ending) => [`${ending.state} ${ending.leftOut}`, ending])).values(),
    ]);
    return [spec.id, plan] as const;
  });
  return Object.fromEntries(plans);
}

function planTask(
  run: RunRecord,
  spec: TaskSpec,
  entered: TaskRecord,
  endingsOf: Map<string, Endings>,
): { plan: TaskPlan; endings: Endings } {
  if (isOver(entered.state)) return { plan: entered.state === 'succeeded' ? 'keep' : 'skip', endings: [entered] };
  const ended = (state: TaskState, leftOut?: boolean) => ({ ...entered, state, leftOut });
  const isLeftOut = run.skip.includes(spec.id);
  const ran = [ended('succeeded'), ended('failed')];
  const verdicts = UPSTREAM_SCENARIOS.map((states) => {
    const upstream = spec.after.flatMap((id) => endingIn(states, endingsOf.get(id)) ?? []);
    return applyTriggerRule(entered.settings.triggerRule, upstream);
  });
  const endings = verdicts.flatMap((verdict) => {
    if (verdict !== 'runs') return [ended(verdict)];
    if (isLeftOut) return [ended('skipped', true)];
    return maySkipItself(spec) ? [...ran, ended('skipped')] : ran;
  });

  const job = entered.intent ?? liveJob(entered);
  const runsJob = spec.kind.is === 'job';
  if (job ? !isFromBeforeRerun(entered, job) : entered.items?.list && mayHaveJobs(entered))
    return { plan: runsJob ? 'rejoin' : 'no_job', endings: [...ran, ...endings] };
  if (isLeftOut || !verdicts.includes('runs')) return { plan: 'skip', endings };
  if (!runsJob) return { plan: 'no_job', endings };
  if (verdicts[0] !== 'runs' || verdicts[WITH_SKIPS] !== 'runs' || spec.conditions)
    return { plan: 'start_if', endings };
  return { plan: job ? 'replace' : 'start', endings };
}

function maySkipItself({ conditions, mapping, kind, options }: TaskSpec): boolean {
  return (conditions ?? mapping) !== undefined || (kind.is !== 'job' && options.ifTimedOut === 'skip');
}

/** The tasks that have a job, by whether a cancel stops it. */
export interface JobsAtStop {
  stops: string[];
  leaves: string[];
}

export function jobsAtStop(tasks: readonly TaskRecord[]): JobsAtStop {
  // A task that watches another's job has none of its own.
  const withJobs = tasks.filter((task) => mayHaveJobs(task) && liveJob(task)?.startedBy === undefined);
  const isStopped = (task: TaskRecord) => needsCancel(task) && stopCancels(task);
  return {
    stops: withJobs.filter(isStopped).map(({ task }) => task),
    leaves: withJobs.filter((task) => !isStopped(task)).map(({ task }) => task),
  };
}

/** Stands for what a run's cancel would do: its latest start, and a word for each task that has a job. */
export function cancelDigest(run: RunRecord, { stops, leaves }: JobsAtStop): string {
  return [run.start.id, ...[...stops, ...leaves].map((task) => digestOf(task).slice(0, 8))].join(' ');
}

/** A job that has ended since the plan was shown is no reason to refuse, but one that has begun is. */
export function checkCancelHolds(shown: string, run: RunRecord, tasks: readonly TaskRecord[]): void {
  const words = shown.split(' ');
  const present = cancelDigest(run, jobsAtStop(run.stop ? [] : tasks)).split(' ');
  checkStillHolds(
    true,
    present.every((word) => words.includes(word)),
    'The run',
  );
}

export interface TaskCancelPlan extends JobsAtStop {
  /** Changes once the task has been retried, its run started again, or it has got a job. */
  digest: string;
}

export function planOfTaskCancel(
  run: RunRecord,
  taskId: string,
  stored: TaskRecord | undefined,
  now: number,
): TaskCancelPlan {
  const task = cancelledTask(run, taskId, stored, now);
  const jobs = jobsAtStop([task]);
  return { ...jobs, digest: digestOf(run.start.id, retryNumberOf(run, task), jobs) };
}

/** Refuses an action that carries what a person was shown, if that is no longer so. */
export function checkStillHolds<Shown>(shown: Shown | undefined, present: Shown, subject: string): void {
  if (shown === undefined || shown === present) return;
  throw new Refusal(
    'PlanChanged',
    `${subject} has changed since it was shown to you, so nothing was done. Look at it again before you go ahead.`,
  );
}
