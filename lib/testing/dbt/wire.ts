import type { Answer, JobPlan, StandInJob } from '../kit/stand-in.js';

export interface DbtRunRequest {
  job: string;
  cause: string;
  steps_override?: string[];
  [override: string]: unknown;
}

/** An entry of `run_results.json`. */
export interface DbtResult {
  unique_id: string;
  status: string;
  message?: string | null;
  compiled_code?: string;
}

export interface DbtStep {
  command: string;
  /** @default the step leaves no `run_results.json` */
  results?: DbtResult[];
  logs?: string;
}

export interface DbtPlan extends JobPlan {
  /**
   * The commands that get to run. If the run fails, it is in the last of them.
   * @default one `dbt build` of one model
   */
  steps?: DbtStep[];
  /** The run's `status_message` once it is over. */
  message?: string;
  /**
   * How long after the run's end its artifacts arrive.
   * @default 0
   */
  artifactsAfterSeconds?: number;
}

export type DbtRun = StandInJob<DbtRunRequest, DbtPlan>;

const STATUS = { running: 3, succeeded: 10, failed: 20, cancelled: 30 };
/** The steps that dbt Cloud puts before a job's own. */
const SET_UP = ['Clone git repository', 'Create profile from connection', 'Invoke dbt with `dbt deps`'];

export function success(data: unknown, extra?: object): Answer {
  const status = { code: 200, is_success: true, user_message: 'Success!', developer_message: '' };
  return { status: 200, body: { status, data, extra } };
}

export function refusal(code: number, message: string, data: unknown = null): Answer {
  return {
    status: code,
    body: { status: { code, is_success: false, user_message: message, developer_message: null }, data },
  };
}

function timestamp(time: number | undefined): string | null {
  return time === undefined ? null : new Date(time).toISOString().replace('T', ' ').replace('Z', '000+00:00');
}

/** Every step of a run that is over, as dbt Cloud numbers them. */
export function stepsOf({ plan, state }: DbtRun) {
  if (state === 'running') return [];
  const model = state === 'failed' ? { status: 'error', message: 'Database Error' } : { status: 'success' };
  const own = plan.steps ?? [{ command: 'dbt build', results: [{ unique_id: 'model.shop.orders', ...model }] }];
  const steps: (Omit<DbtStep, 'command'> & { name: string })[] = [
    ...SET_UP.map((name) => ({ name })),
    ...own.map(({ command, ...step }) => ({ name: `Invoke dbt with \`${command}\``, ...step })),
  ];
  return steps.map((step, at) => ({
    ...step,
    index: at + 1,
    status: STATUS[at === steps.length - 1 ? state : 'succeeded'],
  }));
}

export function runBody(run: DbtRun, origin: string, accountId: string, related: readonly string[]) {
  const { job, ...trigger } = run.request;
  const steps = related.includes('run_steps') ? stepsOf(run) : [];
  return {
    id: BigInt(run.id),
    account_id: BigInt(accountId),
    job_definition_id: BigInt(job),
    status: run.reportedStatus === undefined ? STATUS[run.state] : Number(run.reportedStatus) || run.reportedStatus,
    status_message: (run.state !== 'running' && run.plan.message) || null,
    is_complete: run.state !== 'running',
    created_at: timestamp(run.startedAt),
    finished_at: timestamp(run.endedAt),
    href: `${origin}/deploy/${accountId}/projects/1/runs/${run.id}/`,
    trigger: related.includes('trigger') ? trigger : null,
    run_steps: steps.map(({ index, name, status, logs = '' }) => ({ index, name, status, logs })),
  };
}
