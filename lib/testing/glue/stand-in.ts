import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { SECOND } from '../../model/time/time.js';
import { AwsStandIn, awsError, epochSeconds } from '../kit/aws.js';
import {
  type Answer,
  type Incoming,
  type JobPlan,
  ok,
  type Route,
  type StandInJob,
  type StandInOptions,
} from '../kit/stand-in.js';

export interface GlueRequest {
  JobName: string;
  Arguments?: Record<string, string>;
  /** 0 for a run that was asked for, and from 1 for Glue's own retries of it. */
  Attempt: number;
}

export interface GluePlan extends JobPlan {
  /**
   * The state of a run that fails. Glue retries only `FAILED`.
   * @default 'FAILED'
   */
  failsAs?: 'FAILED' | 'TIMEOUT' | 'ERROR' | 'EXPIRED';
  /** @default a stand-in's own words */
  errorMessage?: string;
}

export interface GlueStandInOptions extends StandInOptions<GlueRequest, GluePlan> {
  /**
   * The names of the jobs.
   * @default every name is one
   */
  jobNames?: string[];
  /**
   * Of each job.
   * @default 1, as in Glue
   */
  maxConcurrentRuns?: number;
  /**
   * Whether a run over that limit is refused, or gets an id and fails.
   * @default 'refused'
   */
  overLimit?: 'refused' | 'failed';
  /**
   * How often Glue itself retries a failed run, 30 seconds after its end.
   * @default 0
   */
  maxRetries?: number;
  /**
   * How long a new run is missing from reads.
   * @default 0
   */
  lagSeconds?: number;
}

type Run = StandInJob<GlueRequest, GluePlan>;

const RETRY_DELAY = 30 * SECOND;
const STATES = { running: 'RUNNING', succeeded: 'SUCCEEDED', cancelled: 'STOPPED' };

const inputSchema = z.looseObject({
  JobName: z.string(),
  Arguments: z.record(z.string(), z.string()).optional(),
  RunId: z.string().default(''),
  JobRunIds: z.array(z.string()).default([]),
  MaxResults: z.int().min(1).max(200).default(200),
  NextToken: z.coerce.number().default(0),
});
type Input = z.output<typeof inputSchema>;

/** Glue's jobs. Its own retries are lines of the ledger too. Its operations are `submit`, `status`, `cancel`, `find` and `job`. */
export class GlueStandIn extends AwsStandIn<GlueRequest, GluePlan> {
  static start(options: GlueStandInOptions = {}): Promise<GlueStandIn> {
    return new GlueStandIn(options).listen();
  }

  readonly service = 'glue';
  readonly #runs: Run[] = [];
  readonly #previous = new Map<string, string>();
  /** The runs that Glue may yet retry. */
  readonly #open = new Set<Run>();

  private constructor(private readonly options: GlueStandInOptions) {
    super(options);
  }

  /** Starts a run as a person or a trigger would, and gives its id. */
  startOther(JobName: string, plan?: GluePlan): string {
    return this.#add(this.startJob(newId(), { JobName, Attempt: 0 }, { startedBy: 'other', plan })).id;
  }

  protected route({ headers, body }: Incoming): Route | undefined {
    const to = (operation: string, handle: (input: Input) => Answer): Route => ({
      operation,
      handle: () => {
        const input = inputSchema.parse(body);
        return (this.options.jobNames?.includes(input.JobName) ?? true) ? handle(input) : missing('Job');
      },
    });
    switch (headers['x-amz-target']) {
      case 'AWSGlue.StartJobRun':
        return to('submit', ({ RunId, JobRunIds, MaxResults, NextToken, ...request }) => this.#start(request));
      case 'AWSGlue.GetJobRun':
        return to('status', (input) => this.#get(input));
      case 'AWSGlue.GetJobRuns':
        return to('find', (input) => this.#list(input));
      case 'AWSGlue.BatchStopJobRun':
        return to('cancel', (input) => this.#stop(input));
      case 'AWSGlue.GetJob':
        return to('job', ({ JobName }) => ok({ Job: { Name: JobName, MaxRetries: this.options.maxRetries ?? 0 } }));
      default:
        return undefined;
    }
  }

  protected override catchUp(): void {
    for (const run of this.#open) {
      const { id, request, plan, state, endsAt } = run;
      if (this.now() < endsAt + RETRY_DELAY) continue;
      this.#open.delete(run);
      const Attempt = request.Attempt + 1;
      if (state !== 'failed' || plan.failsAs === 'TIMEOUT' || Attempt > (this.options.maxRetries ?? 0)) continue;
      const retry = `${id.replace(/_attempt_\d+$/, '')}_attempt_${Attempt}`;
      this.#previous.set(retry, id);
      this.#add(this.startJob(retry, { ...request, Attempt }, { startedBy: 'other', at: endsAt + RETRY_DELAY }));
    }
  }

  #add(run: Run): Run {
    this.#runs.push(run);
    this.#open.add(run);
    return run;
  }

  #start(given: Omit<GlueRequest, 'Attempt'>): Answer {
    const { maxConcurrentRuns = 1, overLimit = 'refused' } = this.options;
    const running = this.#runs.filter(({ request, state }) => request.JobName === given.JobName && state === 'running');
    const isOver = running.length >= maxConcurrentRuns;
    if (isOver && overLimit === 'refused') {
      return awsError('ConcurrentRunsExceededException', `Concurrent runs exceeded for ${given.JobName}`);
    }
    const plan = isOver ? ({ outcome: 'failed', errorMessage: 'Max concurrent runs exceeded' } as const) : undefined;
    return ok({ JobRunId: this.#add(this.startJob(newId(), { ...given, Attempt: 0 }, { plan })).id });
  }

  /** Newest first. */
  #shown(JobName: string): Run[] {
    const visibleUpTo = this.now() - (this.options.lagSeconds ?? 0) * SECOND;
    return this.#runs
      .filter(
        ({ request, forgotten, startedAt }) => request.JobName === JobName && !forgotten && startedAt <= visibleUpTo,
      )
      .reverse();
  }

  #get({ JobName, RunId }: Input): Answer {
    const run = this.#shown(JobName).find(({ id }) => id === RunId);
    return run ? ok({ JobRun: this.#onWire(run) }) : missing('Job run');
  }

  #list({ JobName, MaxResults, NextToken }: Input): Answer {
    const runs = this.#shown(JobName);
    const end = NextToken + MaxResults;
    const JobRuns = runs.slice(NextToken, end).map((run) => this.#onWire(run));
    return ok({ JobRuns, NextToken: end < runs.length ? String(end) : undefined });
  }

  #stop({ JobName, JobRunIds }: Input): Answer {
    const stopped = this.#shown(JobName).filter(({ id, state }) => JobRunIds.includes(id) && state === 'running');
    for (const run of stopped) run.end('cancelled');
    const ErrorDetail = { ErrorCode: 'InvalidInputException', ErrorMessage: 'The run is not running.' };
    const refused = JobRunIds.filter((id) => !stopped.some((run) => run.id === id));
    return ok({
      SuccessfulSubmissions: stopped.map(({ id }) => ({ JobName, JobRunId: id })),
      Errors: refused.map((JobRunId) => ({ JobName, JobRunId, ErrorDetail })),
    });
  }

  #onWire({ id, request, plan, state, startedAt, endedAt, reportedStatus }: Run) {
    return {
      ...request,
      Id: id,
      PreviousRunId: this.#previous.get(id),
      StartedOn: epochSeconds(startedAt),
      CompletedOn: epochSeconds(endedAt),
      JobRunState: reportedStatus ?? (state === 'failed' ? (plan.failsAs ?? 'FAILED') : STATES[state]),
      ErrorMessage: state === 'failed' ? (plan.errorMessage ?? 'The stand-in was told to fail it.') : undefined,
    };
  }
}

const newId = () => `jr_${randomUUID().replaceAll('-', '')}`;
const missing = (what: string) => awsError('EntityNotFoundException', `${what} not found.`);
