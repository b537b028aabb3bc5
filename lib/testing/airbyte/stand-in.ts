import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { basicAuthorization } from '../../connectors/kit/http.js';
import { type Answer, type Incoming, ok, type Route, StandIn, type StandInOptions } from '../kit/stand-in.js';
import {
  type AirbyteJob,
  type AirbyteJobRequest,
  type AirbytePlan,
  jobBody,
  listing,
  problem,
  statusWord,
} from './wire.js';

export type { AirbyteJobRequest, AirbytePlan };

export type AirbyteConnectionStatus = 'active' | 'inactive' | 'deprecated' | 'locked' | 'workflow-deleted' | 'unknown';

export interface AirbyteStandInOptions extends StandInOptions<AirbyteJobRequest, AirbytePlan> {
  /**
   * How callers sign in.
   * @default 'client'
   */
  auth?: 'client' | 'basic' | 'token' | 'none';
  /**
   * The connections that exist.
   * @default every UUID is one
   */
  connections?: readonly string[];
  /**
   * The answer about an unknown or purged job: 403 to most users, 409 to an instance admin, 404 by the specification.
   * With the last two, an unknown connection is a 404.
   * @default 403
   */
  missingJobStatus?: 403 | 404 | 409;
  /**
   * The answer to a cancel when nothing runs. Older servers are said to give 409.
   * @default 200
   */
  idleCancelStatus?: 200 | 409;
  /**
   * The life of an access token.
   * @default 900
   */
  tokenSeconds?: number;
  /**
   * Where the API is served. Cloud uses `/v1`.
   * @default '/api/public/v1'
   */
  basePath?: string;
  /** @default 1n */
  firstJobId?: bigint;
}

const SIGN_IN = {
  client: { clientId: 'stand-in-client', clientSecret: 'stand-in-airbyte-secret' },
  basic: { username: 'airbyte', password: 'stand-in-airbyte-password' },
  token: { token: 'stand-in-airbyte-token' },
  none: {},
};
const WORKSPACE_ID = '0b5e7a52-3c1d-4e8f-9a60-7d2f4c6b8e10';
const QUEUED_CANCEL_SECONDS = 5;

const submitSchema = z.object({
  connectionId: z.guid().toLowerCase(),
  jobType: z.enum(['sync', 'reset', 'refresh', 'clear']),
});
const tokenSchema = z.object({
  client_id: z.literal(SIGN_IN.client.clientId),
  client_secret: z.literal(SIGN_IN.client.clientSecret),
});

/** Airbyte's public API. Its operations are `token`, `connection`, `submit`, `status`, `cancel` and `find` (any listing). */
export class AirbyteStandIn extends StandIn<AirbyteJobRequest, AirbytePlan> {
  readonly #options: AirbyteStandInOptions;
  readonly #basePath: string;
  readonly #statuses = new Map<string, AirbyteConnectionStatus>();
  readonly #jobsByConnection = new Map<string, AirbyteJob[]>();
  /** Submits that were taken up, but whose job has yet to appear; soonest first. */
  readonly #signals: { at: number; request: AirbyteJobRequest; plan: AirbytePlan }[] = [];
  readonly #refreshesDue = new Set<string>();
  #nextId: bigint;

  static start(options: AirbyteStandInOptions = {}): Promise<AirbyteStandIn> {
    return new AirbyteStandIn(options).listen();
  }

  private constructor(options: AirbyteStandInOptions) {
    super(options);
    this.#options = options;
    this.#basePath = options.basePath ?? '/api/public/v1';
    this.#nextId = options.firstJobId ?? 1n;
    for (const id of options.connections ?? []) this.setConnection(id, 'active');
  }

  get credentials(): Record<string, string> {
    return { url: this.url + this.#basePath, ...SIGN_IN[this.#options.auth ?? 'client'] };
  }

  setConnection(connectionId: string, status: AirbyteConnectionStatus): void {
    this.#statuses.set(connectionId.toLowerCase(), status);
  }

  /** Starts a job as a person or Airbyte's scheduler would. By default it is a sync that runs until told. */
  startOther(connectionId: string, plan: AirbytePlan = { seconds: Infinity }, jobType = 'sync'): AirbyteJob {
    this.catchUp();
    const request = { connectionId: connectionId.toLowerCase(), jobType };
    if (this.#activeOn(request.connectionId)) throw new Error(`Connection ${connectionId} already has an active job.`);
    return this.#create(request, plan, 'other', this.now());
  }

  /** Leaves a stream's refresh waiting, so that the connection's next sync is carried out as a refresh. */
  queueRefresh(connectionId: string): void {
    this.#refreshesDue.add(connectionId.toLowerCase());
  }

  /** Takes a backup. Restoring it forgets every later job, and their ids are given out again. */
  backUp(): { restore(): void } {
    const kept = this.jobs.length;
    const nextId = this.#nextId;
    return {
      restore: () => {
        for (const job of this.jobs.slice(kept)) {
          job.end('failed');
          job.forgotten = true;
        }
        this.#signals.length = 0;
        this.#nextId = nextId;
      },
    };
  }

  protected override catchUp(): void {
    for (let signal = this.#signals[0]; signal && signal.at <= this.now(); signal = this.#signals[0]) {
      this.#signals.shift();
      const { request, plan, at } = signal;
      if (!this.#activeOn(request.connectionId, at)) this.#create(request, plan, 'client', at);
    }
  }

  protected route(request: Incoming): Route | undefined {
    if (!request.path.startsWith(`${this.#basePath}/`)) return undefined;
    const call = `${request.method} ${request.path.slice(this.#basePath.length)}`;
    if (call === 'POST /applications/token') return { operation: 'token', handle: () => this.#token(request) };

    const id = call.split('/')[2] ?? '';
    const guarded = (operation: string, handle: () => Answer): Route => ({
      operation,
      handle: () => (this.#isSignedIn(request) ? handle() : { status: 401, body: { message: 'Unauthorized' } }),
    });
    if (call === 'POST /jobs') return guarded('submit', () => this.#submit(request));
    if (call === 'GET /jobs') return guarded('find', () => this.#list(request));
    if (call === `GET /jobs/${id}`) return guarded('status', () => this.#status(id));
    if (call === `DELETE /jobs/${id}`) return guarded('cancel', () => this.#cancel(id));
    if (call === `GET /connections/${id}`) return guarded('connection', () => this.#connection(id.toLowerCase()));
    return undefined;
  }

  #isSignedIn(request: Incoming): boolean {
    const { auth = 'client' } = this.#options;
    const { authorization } = request.headers;
    if (auth === 'basic') return authorization === basicAuthorization(SIGN_IN.basic.username, SIGN_IN.basic.password);
    if (auth === 'token') return authorization === `Bearer ${SIGN_IN.token.token}`;
    return auth === 'none' || this.hasLiveToken(request);
  }

  #token({ body }: Incoming): Answer {
    if (!tokenSchema.safeParse(body).success) return { status: 401, body: { errorId: randomUUID() } };
    const { tokenSeconds = 900 } = this.#options;
    return ok({ access_token: this.issueToken(tokenSeconds), token_type: 'Bearer', expires_in: tokenSeconds });
  }

  #statusOf(connectionId: string): AirbyteConnectionStatus {
    const exists = !this.#options.connections && z.guid().safeParse(connectionId).success;
    return this.#statuses.get(connectionId) ?? (exists ? 'active' : 'unknown');
  }

  #connection(connectionId: string): Answer {
    const status = this.#statusOf(connectionId);
    if (status === 'unknown') return this.#missingConnection();
    return ok({ connectionId, workspaceId: WORKSPACE_ID, status: status === 'workflow-deleted' ? 'active' : status });
  }

  #submit({ body }: Incoming): Answer {
    const given = submitSchema.safeParse(body).data;
    if (!given) return problem(400, 'bad-request', 'connectionId and jobType are required');
    if (given.jobType === 'refresh') return problem(422, 'unprocessable-entity', 'A refresh cannot be submitted');
    const request = { ...given, jobType: given.jobType === 'clear' ? 'reset' : given.jobType };

    const status = this.#statusOf(request.connectionId);
    const conflict = problem(409, 'state-conflict', 'Could not fulfill request');
    if (status === 'unknown') return this.#missingConnection();
    if (status === 'workflow-deleted') return problem(409, 'try-again-later', "The connection's workflow is deleted");
    if (status !== 'active') return conflict;

    const active = this.#activeOn(request.connectionId);
    if (active?.request.jobType === 'sync' && ['pending', 'queued'].includes(statusWord(active, this.now()))) {
      return ok(jobBody(active, this.now()));
    }
    if (active) return problem(409, 'try-again-later', `A sync is already running for: ${request.connectionId}`);

    const plan = this.plan(request);
    if (!plan.appearsAfterSeconds) return ok(jobBody(this.#create(request, plan, 'client', this.now()), this.now()));
    this.#signals.push({ at: this.now() + plan.appearsAfterSeconds * 1000, request, plan });
    this.#signals.sort((a, b) => a.at - b.at);
    return conflict;
  }

  #status(id: string): Answer {
    const job = this.knownJob(id);
    return job ? ok(jobBody(job, this.now())) : this.#missingJob();
  }

  /** The id only selects the connection: whatever is active there is cancelled. */
  #cancel(id: string): Answer {
    const named = this.knownJob(id);
    if (!named) return this.#missingJob();
    const active = this.#activeOn(named.request.connectionId);
    if (!active && this.#options.idleCancelStatus === 409) return notRunning();
    active?.end('cancelled', statusWord(active, this.now()) === 'queued' ? QUEUED_CANCEL_SECONDS : 0);
    return ok(jobBody(named, this.now()));
  }

  #list({ query, path }: Incoming): Answer {
    const connectionId = query.get('connectionId')?.toLowerCase();
    if (connectionId && this.#statusOf(connectionId) === 'unknown') return this.#missingConnection();
    const jobs = connectionId ? (this.#jobsByConnection.get(connectionId) ?? []) : this.jobs;
    return listing(jobs, query, this.url + path, this.now());
  }

  #missingJob(): Answer {
    const { missingJobStatus = 403 } = this.#options;
    return missingJobStatus === 409 ? notRunning() : this.#missingConnection();
  }

  #missingConnection(): Answer {
    return (this.#options.missingJobStatus ?? 403) === 403
      ? problem(403, 'forbidden', 'The caller does not have the required permissions')
      : problem(404, 'resource-not-found', 'The resource could not be found');
  }

  #activeOn(connectionId: string, at = this.now()): AirbyteJob | undefined {
    const newest = this.#jobsByConnection.get(connectionId)?.at(-1);
    return newest && at < newest.endsAt ? newest : undefined;
  }

  #create(asked: AirbyteJobRequest, plan: AirbytePlan, startedBy: 'client' | 'other', at: number): AirbyteJob {
    const isRefresh = asked.jobType === 'sync' && this.#refreshesDue.delete(asked.connectionId);
    const request = isRefresh ? { ...asked, jobType: 'refresh' } : asked;
    const job = this.startJob(String(this.#nextId++), request, { startedBy, plan, at });
    const jobs = this.#jobsByConnection.get(request.connectionId) ?? [];
    jobs.push(job);
    this.#jobsByConnection.set(request.connectionId, jobs);
    return job;
  }
}

function notRunning(): Answer {
  return problem(409, 'state-conflict', 'Job is not currently running');
}
