import * as z from 'zod';
import { basicAuthorization } from '../../connectors/kit/http.js';
import { type Answer, type Incoming, ok, type Route, StandIn, type StandInOptions } from '../kit/stand-in.js';
import {
  type DatabricksJob,
  type DatabricksJobRequest,
  type DatabricksPlan,
  listsBody,
  progressBody,
  type Round,
  refusal,
  type TaskRun,
  taskOutcome,
} from './wire.js';

export type { DatabricksJobRequest, DatabricksPlan };

export interface DatabricksStandInOptions extends StandInOptions<DatabricksJobRequest, DatabricksPlan> {
  /**
   * Which secret `credentials` holds. The server takes both.
   * @default 'token'
   */
  auth?: 'token' | 'client';
  /**
   * The jobs that exist.
   * @default every id is one
   */
  jobIds?: readonly string[];
  /**
   * The answer to a bad or expired token, which is undocumented.
   * @default 401
   */
  badTokenStatus?: 401 | 403;
  /**
   * The answer to the token of a deleted run, which is undocumented: an error that says so, or one that does not.
   * @default 'explained'
   */
  deletedRunError?: 'explained' | 'unexplained';
  /**
   * Whether a repair with an outdated `latest_repair_id` is refused, which is undocumented.
   * @default 'refused'
   */
  staleRepairId?: 'refused' | 'accepted';
  /**
   * The code with which a repair of a run with one task is refused, which is undocumented.
   * @default such a run is repaired
   */
  oneTaskRepairError?: 'INVALID_PARAMETER_VALUE' | 'INVALID_STATE';
  /**
   * Makes the host one that workspaces share: `credentials` has this id as `?o=`, and a call without it is refused.
   * @default the host is the workspace's own
   */
  workspaceId?: string;
  /**
   * The answer to cancelling a run that is over, which is undocumented.
   * @default 200
   */
  idleCancelStatus?: 200 | 400;
  /**
   * How long a run goes on showing its old state and history after a repair.
   * @default 0
   */
  repairLagSeconds?: number;
  /**
   * How long a cancelled run is `TERMINATING`.
   * @default 0
   */
  cancelSeconds?: number;
  /**
   * The first of the ids that runs, task runs and repairs share.
   * @default 2^53 + 1, which a JavaScript number rounds
   */
  firstId?: bigint;
}

const SIGN_IN = {
  token: { token: 'stand-in-databricks-token' },
  client: { clientId: 'stand-in-client', clientSecret: 'stand-in-databricks-secret' },
};
const TOKEN_SECONDS = 3600;
/** On Azure, a token is refused this long before it expires. */
const REFUSED_EARLY_SECONDS = 30;

/** Ids must come as JSON numbers. */
const id = z.union([z.int(), z.bigint()]).transform(String);
const idempotency_token = z.string().max(64).optional();
const runNowSchema = z.looseObject({
  job_id: id,
  idempotency_token,
  job_parameters: z.record(z.string(), z.string()).optional(),
});
const submitSchema = z.looseObject({
  tasks: z.array(z.looseObject({ task_key: z.string() })).min(1),
  idempotency_token,
});
const repairSchema = z.looseObject({
  run_id: id,
  latest_repair_id: id.optional(),
  rerun_tasks: z.array(z.string()).optional(),
  rerun_all_failed_tasks: z.boolean().optional(),
});
const grantSchema = z.object({ grant_type: z.literal('client_credentials'), scope: z.literal('all-apis') });

interface Run {
  job: DatabricksJob;
  jobId: string;
  rounds: Round[];
  latest: Round;
}

/**
 * The Databricks Jobs API 2.2. Its operations are `token`, `submit`, `status`, `output`, `cancel`, `repair`, `job` and
 * `list`. A repair makes its run's line in `jobs` run again, and adds a line to `repairs`.
 */
export class DatabricksStandIn extends StandIn<DatabricksJobRequest, DatabricksPlan> {
  readonly repairs: { id: string; runId: string; startedAt: number; request: DatabricksJobRequest }[] = [];
  readonly #options: DatabricksStandInOptions;
  readonly #runs = new Map<string, Run>();
  readonly #runsByToken = new Map<string, Run>();
  readonly #taskRuns = new Map<string, { run: Run; round: Round; task: TaskRun }>();
  #nextId: bigint;

  static start(options: DatabricksStandInOptions = {}): Promise<DatabricksStandIn> {
    return new DatabricksStandIn(options).listen();
  }

  private constructor(options: DatabricksStandInOptions) {
    super(options);
    this.#options = options;
    this.#nextId = options.firstId ?? 2n ** 53n + 1n;
  }

  get credentials(): Record<string, string> {
    const { workspaceId, auth = 'token' } = this.#options;
    return { url: workspaceId ? `${this.url}/?o=${workspaceId}` : this.url, ...SIGN_IN[auth] };
  }

  protected route(request: Incoming): Route | undefined {
    const { method, path, query, body } = request;
    if (`${method} ${path}` === 'POST /oidc/v1/token')
      return { operation: 'token', handle: () => this.#token(request) };
    const routes: Record<string, [string, () => Answer]> = {
      'POST /api/2.2/jobs/run-now': ['submit', () => checked(runNowSchema, body, (given) => this.#runNow(given))],
      'POST /api/2.2/jobs/runs/submit': ['submit', () => checked(submitSchema, body, (given) => this.#submit(given))],
      'POST /api/2.2/jobs/runs/repair': ['repair', () => checked(repairSchema, body, (given) => this.#repair(given))],
      'POST /api/2.2/jobs/runs/cancel': [
        'cancel',
        () => checked(repairSchema, body, (given) => this.#cancel(given.run_id)),
      ],
      'GET /api/2.2/jobs/runs/get': ['status', () => this.#status(query)],
      'GET /api/2.2/jobs/runs/get-output': ['output', () => this.#output(query.get('run_id') ?? '')],
      'GET /api/2.2/jobs/runs/list': ['list', () => this.#list(query)],
      'GET /api/2.2/jobs/get': ['job', () => this.#missingJob(query.get('job_id') ?? '') ?? ok({ settings: {} })],
    };
    const found = routes[`${method} ${path}`];
    return found && { operation: found[0], handle: () => this.#refuseSignIn(request) ?? found[1]() };
  }

  #refuseSignIn(request: Incoming): Answer | undefined {
    const { workspaceId, badTokenStatus: status = 401 } = this.#options;
    const { authorization, 'x-databricks-workspace-id': named } = request.headers;
    const hasToken = authorization === `Bearer ${SIGN_IN.token.token}` || this.hasLiveToken(request);
    if (hasToken && (!workspaceId || named === workspaceId)) return undefined;
    return { status, body: { error_code: status, message: 'Invalid access token.' } };
  }

  #token({ headers, body }: Incoming): Answer {
    const { clientId, clientSecret } = SIGN_IN.client;
    if (headers.authorization !== basicAuthorization(clientId, clientSecret)) {
      return { status: 401, body: { error: 'invalid_client' } };
    }
    if (!grantSchema.safeParse(body).success) return { status: 400, body: { error: 'invalid_request' } };
    return ok({
      access_token: this.issueToken(TOKEN_SECONDS - REFUSED_EARLY_SECONDS),
      token_type: 'Bearer',
      expires_in: TOKEN_SECONDS,
    });
  }

  #missingJob(jobId: string): Answer | undefined {
    return this.#options.jobIds?.includes(jobId) === false ? invalid(`Job ${jobId} does not exist.`) : undefined;
  }

  #runNow(request: z.output<typeof runNowSchema>): Answer {
    const tasks = (plan: DatabricksPlan) => (plan.tasks ?? ['main']).map((key) => ({ key, isNotebook: true }));
    return this.#missingJob(request.job_id) ?? this.#start(request, request.job_id, tasks);
  }

  #submit(request: z.output<typeof submitSchema>): Answer {
    const tasks = request.tasks.map((task) => ({ key: task.task_key, isNotebook: 'notebook_task' in task }));
    return this.#start(request, '0', () => tasks);
  }

  #start(
    request: DatabricksJobRequest & { idempotency_token?: string },
    jobId: string,
    tasksOf: (plan: DatabricksPlan) => Pick<TaskRun, 'key' | 'isNotebook'>[],
  ): Answer {
    const token = request.idempotency_token;
    const earlier = token ? this.#runsByToken.get(token) : undefined;
    if (earlier?.job.forgotten) {
      const isExplained = this.#options.deletedRunError !== 'unexplained';
      return invalid(isExplained ? 'The run with this idempotency token was deleted.' : 'The request is not valid.');
    }
    if (earlier) return ok({ run_id: BigInt(earlier.job.id) });

    const job = this.startJob(String(this.#nextId++), request);
    const run: Run = { job, jobId, rounds: [], latest: { startedAt: job.startedAt, tasks: [], course: job } };
    const firstAttempts = tasksOf(job.plan).map((task) => ({ ...task, attempt: 0 }));
    this.#begin(run, run.latest, firstAttempts);
    this.#runs.set(job.id, run);
    if (token) this.#runsByToken.set(token, run);
    return ok({ run_id: BigInt(job.id) });
  }

  #begin(run: Run, round: Round, tasks: Omit<TaskRun, 'id'>[]): void {
    round.tasks = tasks.map((task) => ({ ...task, id: this.#nextId++ }));
    for (const task of round.tasks) this.#taskRuns.set(String(task.id), { run, round, task });
    run.rounds.push(round);
    run.latest = round;
  }

  #withRun(runId: string, use: (run: Run) => Answer): Answer {
    const run = this.#runs.get(runId);
    return run && !run.job.forgotten ? use(run) : invalid(`Run ${runId} does not exist.`);
  }

  #status(query: URLSearchParams): Answer {
    return this.#withRun(query.get('run_id') ?? '', (run) =>
      ok({ ...this.#summary(run), ...listsBody(this.#visibleRounds(run), query, this.now()) }),
    );
  }

  #visibleRounds({ rounds }: Run): Round[] {
    const lagMs = (this.#options.repairLagSeconds ?? 0) * 1000;
    return rounds.filter((round) => round.repairId === undefined || round.startedAt + lagMs <= this.now());
  }

  #summary(run: Run): object {
    return {
      run_id: BigInt(run.job.id),
      job_id: BigInt(run.jobId),
      run_page_url: `${this.url}/jobs/${run.jobId}/runs/${run.job.id}`,
      ...progressBody(this.#visibleRounds(run).at(-1) ?? run.latest, this.now()),
      start_time: run.job.startedAt,
    };
  }

  /** The newest runs. Filters and further pages are not offered. */
  #list(query: URLSearchParams): Answer {
    const known = [...this.#runs.values()].filter(({ job }) => !job.forgotten);
    const runs = known.slice(-(Number(query.get('limit')) || 20)).reverse();
    return ok(runs.length > 0 ? { runs: runs.map((run) => this.#summary(run)) } : {});
  }

  #output(taskRunId: string): Answer {
    const found = this.#taskRuns.get(taskRunId);
    if (this.#runs.has(taskRunId)) return invalid('Ask for the output of each task run, not of the whole run.');
    if (!found || found.run.job.forgotten) return invalid(`Run ${taskRunId} does not exist.`);
    const { round, task } = found;
    const { result, error = 'ValueError: the task failed' } = round.course.plan;
    if (this.now() < round.course.endsAt) return ok({});
    if (taskOutcome(round, task) === 'failed') return ok({ error, error_trace: `Traceback: ${error}` });
    return ok(task.isNotebook ? { notebook_output: result === undefined ? {} : { result, truncated: false } } : {});
  }

  #cancel(runId: string): Answer {
    return this.#withRun(runId, ({ job, latest }) => {
      if (job.state !== 'running' && this.#options.idleCancelStatus === 400) {
        return refusal(400, 'INVALID_STATE', `Run ${runId} has already ended.`);
      }
      latest.stopping = true;
      job.end('cancelled', this.#options.cancelSeconds);
      return ok({});
    });
  }

  #repair(request: z.output<typeof repairSchema>): Answer {
    return this.#withRun(request.run_id, (run) => {
      const { job, latest, rounds } = run;
      if (job.state === 'running') return refusal(400, 'INVALID_STATE', `Run ${job.id} is in progress.`);
      if (latest.repairId !== undefined && !request.latest_repair_id) {
        return invalid('The latest repair ID needs to be provided in order to create a new repair');
      }
      if (request.latest_repair_id !== latest.repairId?.toString() && this.#options.staleRepairId !== 'accepted') {
        return invalid('The latest repair ID provided does not match');
      }

      const attempts = new Map(rounds.flatMap((round) => round.tasks.map((task) => [task.key, { round, task }])));
      const { oneTaskRepairError } = this.#options;
      if (oneTaskRepairError && attempts.size === 1) {
        return refusal(400, oneTaskRepairError, 'Only a run of a job with several tasks can be repaired.');
      }
      const failed = [...attempts].filter(([, { round, task }]) => taskOutcome(round, task) !== 'succeeded');
      const keys = request.rerun_all_failed_tasks ? failed.map(([key]) => key) : (request.rerun_tasks ?? []);
      const tasks = [...new Set(keys)].flatMap((key) => attempts.get(key)?.task ?? []);
      if (tasks.length === 0 || tasks.length < keys.length || (request.rerun_all_failed_tasks && request.rerun_tasks)) {
        return invalid('Give either rerun_all_failed_tasks or rerun_tasks, with each key of the run at most once.');
      }

      const repairId = this.#nextId++;
      const startedAt = this.now();
      latest.course = { endsAt: job.endsAt, outcome: job.outcome, plan: job.plan, reportedStatus: undefined };
      job.plan = this.plan({ ...job.request, ...request });
      job.endsAt = startedAt + (job.plan.seconds ?? 0) * 1000;
      job.outcome = job.plan.outcome ?? 'succeeded';
      const nextAttempts = tasks.map((task) => ({ ...task, attempt: task.attempt + 1 }));
      this.#begin(run, { repairId, startedAt, tasks: [], course: job }, nextAttempts);
      this.repairs.push({ id: String(repairId), runId: job.id, startedAt, request });
      return ok({ repair_id: repairId });
    });
  }
}

function invalid(message: string): Answer {
  return refusal(400, 'INVALID_PARAMETER_VALUE', message);
}

function checked<T>(schema: z.ZodType<T>, body: unknown, use: (given: T) => Answer): Answer {
  const parsed = schema.safeParse(body);
  return parsed.success ? use(parsed.data) : invalid(`Invalid value for ${parsed.error.issues[0]?.path.join('.')}.`);
}
