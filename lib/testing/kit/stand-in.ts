import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { parseJson, stringifyJson } from '../../connectors/kit/http.js';
import { ArmedFault, type Fault, type FaultHandle } from './faults.js';
import { type JobPlan, type Outcome, StandInJob } from './job.js';

export type { Fault, FaultHandle, JobPlan, Outcome };
export { StandInJob };

export interface StandInOptions<Request = unknown, Plan extends JobPlan = JobPlan> {
  /**
   * The clock, in epoch milliseconds. Jobs advance only as it does.
   * @default Date.now
   */
  now?: () => number;
  /** @default a free port */
  port?: number;
  /**
   * How each new job will go.
   * @default it succeeds at once
   */
  plan?: (request: Request) => Plan;
}

export interface RawRequest {
  method: string;
  /** The path and the query. */
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface RawReply {
  status: number;
  headers: Record<string, string>;
  body: string | undefined;
}

export interface Incoming {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  /** The JSON body, or a form's fields; `undefined` if there is neither. Integers beyond 2^53 are `bigint`. */
  body: unknown;
}

export interface Answer {
  status: number;
  /** Sent as JSON; a string is sent as a web page. */
  body?: unknown;
  headers?: Record<string, string>;
}

export function ok(body: unknown): Answer {
  return { status: 200, body };
}

export interface Route {
  /** What faults and counts go by: `submit`, `status`, `cancel`, `find`, `token`, or a name of the vendor's own. */
  operation: string;
  /** Takes effect. It is synchronous, so requests never interleave. */
  handle(): Answer;
}

export interface LoggedRequest extends Omit<Incoming, 'headers'> {
  operation: string;
  at: number;
}

const PAGE = '<!doctype html><html><title>Please wait</title><body>One moment, please.</body></html>';

/** A vendor's API on loopback, with the controls that every stand-in shares. */
export abstract class StandIn<Request = unknown, Plan extends JobPlan = JobPlan> {
  /** Every request so far, including those that met a fault. */
  readonly requests: LoggedRequest[] = [];
  protected readonly now: () => number;
  readonly #port: number;
  readonly #server = createServer((request, response) => {
    const { method = 'GET', url = '/', headers } = request;
    text(request)
      .then((body) => this.exchange({ method, url, headers, body }))
      .then(
        (reply) => (reply ? write(response, reply) : request.socket.resetAndDestroy()),
        (error) => write(response, replyOf({ status: 500, body: { message: `${error}` } })),
      );
  });
  readonly #jobs: StandInJob<Request, Plan>[] = [];
  readonly #jobsById = new Map<string, StandInJob<Request, Plan>>();
  readonly #counts = new Map<string, number>();
  readonly #tokenExpiries = new Map<string, number>();
  #faults: ArmedFault[] = [];
  #url = '';

  protected constructor(options: StandInOptions<Request, Plan>) {
    this.now = options.now ?? (() => Date.now());
    this.#port = options.port ?? 0;
    if (options.plan) this.plan = options.plan;
  }

  /** The secret that reaches this stand-in. */
  abstract get credentials(): Record<string, string>;

  protected abstract route(request: Incoming): Route | undefined;

  /** Lets a vendor carry out what has fallen due, before any request or reading of the ledger. */
  protected catchUp(): void {}

  /** How each new job will go. Assign another at any time. */
  // Declared as a method so that a vendor's stand-in can be passed wherever any `StandIn` is wanted.
  plan(_request: Request): Plan {
    return {} as Plan;
  }

  /** The server's origin, such as `http://127.0.0.1:4100`. */
  get url(): string {
    return this.#url;
  }

  /** Every job that was ever started, oldest first, forgotten ones included. */
  get jobs(): readonly StandInJob<Request, Plan>[] {
    this.catchUp();
    return this.#jobs;
  }

  job(id: string): StandInJob<Request, Plan> {
    this.catchUp();
    const job = this.#jobsById.get(id);
    if (!job) throw new Error(`The stand-in never started a job ${id}.`);
    return job;
  }

  /** How many requests have arrived for one operation, or for all. */
  count(operation?: string): number {
    return operation === undefined ? this.requests.length : (this.#counts.get(operation) ?? 0);
  }

  /** Ends a running job now. A job that is over stays as it is. */
  finish(id: string, outcome: Outcome = 'succeeded'): void {
    this.job(id).end(outcome);
  }

  /** Makes the vendor deny the job, as after its retention period. Only ended jobs are purged, so a running one fails. */
  forget(id: string): void {
    this.finish(id, 'failed');
    this.job(id).forgotten = true;
  }

  /** Reports this status for the job, whatever its true state, until called without one. */
  reportStatus(id: string, status?: string): void {
    this.job(id).reportedStatus = status;
  }

  /** Ends the life of every access token issued so far. */
  expireTokens(): void {
    this.#tokenExpiries.clear();
  }

  /** Spoils the next `times` requests for an operation, or for `any`. With `Infinity`, it lasts until released. */
  fault(operation: string, fault: Fault, times = 1): FaultHandle {
    const armed = new ArmedFault(operation, fault, times);
    this.#faults.push(armed);
    return armed;
  }

  /** Ends every fault, and lets stalled requests go on. */
  clearFaults(): void {
    for (const armed of this.#faults.splice(0)) void armed.release();
  }

  /** Answers a request as the server does, without a socket. Undefined stands for a connection that was cut. */
  async exchange(request: RawRequest): Promise<RawReply | undefined> {
    const answer = await this.#answer(read(request));
    return answer && replyOf(answer);
  }

  async close(): Promise<void> {
    this.#faults = [];
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  protected async listen(): Promise<this> {
    // Closing an idle connection can race with the next request on it: a fault that no test asked for.
    this.#server.keepAliveTimeout = 0;
    await once(this.#server.listen({ port: this.#port, host: '127.0.0.1', backlog: 4096 }), 'listening');
    this.#url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  /** Adds a job to the ledger. */
  protected startJob(
    id: string,
    request: Request,
    { startedBy = 'client', at = this.now(), plan = this.plan(request) }: NewJob<Plan> = {},
  ): StandInJob<Request, Plan> {
    const job = new StandInJob(id, request, startedBy, at, plan, this.now);
    this.#jobs.push(job);
    this.#jobsById.set(id, job);
    return job;
  }

  /** The job, unless the vendor never had it or has forgotten it. */
  protected knownJob(id: string): StandInJob<Request, Plan> | undefined {
    const job = this.#jobsById.get(id);
    return job?.forgotten ? undefined : job;
  }

  protected issueToken(lifeSeconds: number): string {
    const token = `access-${randomUUID()}`;
    this.#tokenExpiries.set(token, this.now() + lifeSeconds * 1000);
    return token;
  }

  /** Whether the request bears a token from `issueToken` that has not expired. */
  protected hasLiveToken({ headers }: Incoming): boolean {
    const token = /^Bearer (.+)$/.exec(headers.authorization ?? '')?.[1] ?? '';
    return this.now() < (this.#tokenExpiries.get(token) ?? Number.NEGATIVE_INFINITY);
  }

  async #answer(request: Incoming): Promise<Answer | undefined> {
    const { operation, handle } = this.route(request) ?? {
      operation: 'unknown',
      handle: () => ({ status: 404, body: PAGE }),
    };
    const { method, path, query, body } = request;
    this.requests.push({ operation, at: this.now(), method, path, query, body });
    this.#counts.set(operation, this.count(operation) + 1);

    const takeEffect = (): Answer => {
      try {
        this.catchUp();
        return handle();
      } catch (error) {
        return { status: 500, body: { message: `The stand-in failed: ${error}` } };
      }
    };
    const armed = this.#faults.find((each) => each.remaining > 0 && [operation, 'any'].includes(each.operation));
    if (!armed) return takeEffect();

    const { fault } = armed;
    const answer = armed.comesAfterEffect ? takeEffect() : undefined;
    armed.hit();
    switch (fault.kind) {
      case 'drop':
      case 'reset':
        return undefined;
      case 'stall':
        return new Promise((resolve) => armed.stall(() => resolve(answer ?? takeEffect())));
      case 'redirect':
        return { status: 302, body: PAGE, headers: { location: '/login.html' } };
      case 'html':
        return { status: fault.status ?? 200, body: PAGE };
      case 'status':
        return {
          status: fault.status,
          body: fault.body ?? { message: 'A fault that was asked for.' },
          headers: fault.retryAfterSeconds === undefined ? {} : { 'retry-after': String(fault.retryAfterSeconds) },
        };
    }
  }
}

interface NewJob<Plan> {
  startedBy?: 'client' | 'other';
  at?: number;
  plan?: Plan;
}

function read({ method, url, headers, body }: RawRequest): Incoming {
  const { pathname: path, searchParams: query } = new URL(`http://127.0.0.1${url}`);
  return { method, path, query, headers, body: bodyOf(body, headers['content-type']) };
}

function bodyOf(content: string, type = ''): unknown {
  if (type.startsWith('application/x-www-form-urlencoded')) return Object.fromEntries(new URLSearchParams(content));
  try {
    return parseJson(content);
  } catch {
    return undefined;
  }
}

function replyOf({ status, body, headers }: Answer): RawReply {
  const isPage = typeof body === 'string';
  return {
    status,
    headers: { 'content-type': isPage ? 'text/html' : 'application/json', ...headers },
    body: isPage || body === undefined ? body : stringifyJson(body),
  };
}

function write(response: ServerResponse, { status, headers, body }: RawReply): void {
  response.writeHead(status, headers).end(body);
}
