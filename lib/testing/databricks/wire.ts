import type { Answer, JobPlan, Outcome, StandInJob } from '../kit/stand-in.js';

/** The body of `run-now` or `runs/submit`. For a repair, that body with the repair's laid over it. */
export type DatabricksJobRequest = Record<string, unknown>;

export interface DatabricksPlan extends JobPlan {
  /**
   * The notebook tasks of a job that is started by `run-now`.
   * @default ['main']
   */
  tasks?: string[];
  /**
   * The tasks that fail if the run does.
   * @default the last
   */
  failedTasks?: string[];
  /**
   * What a failed task raised.
   * @default 'ValueError: the task failed'
   */
  error?: string;
  /**
   * What each notebook returns.
   * @default nothing
   */
  result?: string;
  /**
   * The `result_state` of a run that fails, such as `TIMEDOUT` or `MAXIMUM_CONCURRENT_RUNS_REACHED`.
   * @default 'FAILED'
   */
  resultState?: string;
}

export type DatabricksJob = StandInJob<DatabricksJobRequest, DatabricksPlan>;

export interface TaskRun {
  id: bigint;
  key: string;
  isNotebook: boolean;
  attempt: number;
}

/** The original try of a run, or one repair. */
export interface Round {
  repairId?: bigint;
  startedAt: number;
  tasks: TaskRun[];
  /** The run's ledger line while this is its latest round, and a copy afterwards. */
  course: Pick<DatabricksJob, 'endsAt' | 'outcome' | 'plan' | 'reportedStatus'>;
  /** Whether a cancel has been asked for. */
  stopping?: boolean;
}

export function refusal(status: number, code: string, message: string): Answer {
  return { status, body: { error_code: code, message } };
}

export function taskOutcome({ course, tasks }: Round, task: TaskRun): Outcome {
  if (course.outcome !== 'failed') return course.outcome;
  return (course.plan.failedTasks ?? [tasks.at(-1)?.key]).includes(task.key) ? 'failed' : 'succeeded';
}

/** `result_state` to `life_cycle_state` and termination code. An ordinary failure shows as `INTERNAL_ERROR`. */
const ENDINGS: Record<string, [string, string]> = {
  FAILED: ['INTERNAL_ERROR', 'RUN_EXECUTION_ERROR'],
  CANCELED: ['TERMINATED', 'USER_CANCELED'],
  TIMEDOUT: ['TERMINATED', 'CANCELED'],
  MAXIMUM_CONCURRENT_RUNS_REACHED: ['SKIPPED', 'MAX_CONCURRENT_RUNS_EXCEEDED'],
};

/** The fields that say how a round, or one task of it, is going. */
export function progressBody(round: Round, now: number, task?: TaskRun): object {
  const { endsAt, plan, reportedStatus } = round.course;
  const outcome = task ? taskOutcome(round, task) : round.course.outcome;
  const result = { succeeded: 'SUCCESS', cancelled: 'CANCELED', failed: (!task && plan.resultState) || 'FAILED' }[
    outcome
  ];
  const [lifeCycle, code] = ENDINGS[result] ?? ['TERMINATED', result];
  const message = outcome === 'failed' ? 'Workload failed, see run output for details.' : '';
  const details = { code, type: outcome === 'succeeded' ? 'SUCCESS' : 'CLIENT_ERROR', message };

  const phase = reportedStatus ?? (now < endsAt ? (round.stopping ? 'TERMINATING' : 'RUNNING') : undefined);
  return {
    start_time: round.startedAt,
    end_time: phase ? 0 : endsAt,
    state: { life_cycle_state: phase ?? lifeCycle, ...(!phase && { result_state: result, state_message: message }) },
    status: {
      state: phase ?? 'TERMINATED',
      ...((!phase || phase === 'TERMINATING') && { termination_details: details }),
    },
  };
}

const PAGE_SIZE = 100;

/** A run's lists, 100 entries of each at a time. A task appears once for each attempt. */
export function listsBody(rounds: Round[], query: URLSearchParams, now: number): object {
  const tasks = rounds.flatMap((round) =>
    round.tasks.map((task) => ({
      run_id: task.id,
      task_key: task.key,
      attempt_number: task.attempt,
      ...(task.isNotebook && { notebook_task: { notebook_path: `/${task.key}` } }),
      ...progressBody(round, now, task),
    })),
  );
  const history = (query.get('include_history') === 'true' ? rounds : []).map((round) => ({
    type: round.repairId === undefined ? 'ORIGINAL' : 'REPAIR',
    id: round.repairId,
    task_run_ids: round.tasks.map(({ id }) => id),
    ...progressBody(round, now),
  }));
  const from = Number(query.get('page_token') ?? 0);
  const to = from + PAGE_SIZE;
  return {
    ...(tasks.length > from && { tasks: tasks.slice(from, to) }),
    ...(history.length > from && { repair_history: history.slice(from, to) }),
    ...(Math.max(tasks.length, history.length) > to && { next_page_token: String(to) }),
  };
}
