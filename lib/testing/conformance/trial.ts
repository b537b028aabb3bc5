import assert from 'node:assert/strict';
import type { VirtualClock } from '../../local/clock.js';
import type { Call } from '../../local/engine.js';
import type { TaskDefaults } from '../../model/dag/task.js';
import { errorInfo } from '../../model/errors.js';
import type { TaskDocument } from '../../model/run/documents.js';
import { formatInstant, HOUR, SECOND } from '../../model/time/time.js';
import { AwsStandIn } from '../kit/aws.js';
import type { TestStack } from '../stack.js';
import { readRun } from '../stack.js';
import { StepFunctionsStandIn } from '../step-functions/stand-in.js';
import { awsAnswer, isFromJobFunction, type VendorCall, vendorCalls } from '../vendor-calls.js';
import { asRunnerCall, isFromRunner } from './runner-calls.js';
import type { FakeVendor } from './vendor.js';

export const POLL_SECONDS = 200;
/** Within Lambda's 15 minutes, so that it also applies to the user's own code. */
export const TIMEOUT_SECONDS = 3 * POLL_SECONDS;

/** With a retry to spend, a connector that takes trouble for failure shows in the ledger as a second job. */
export const DAGS = {
  plain: { pollSeconds: POLL_SECONDS, ifLost: 'resubmit' },
  retrying: { pollSeconds: POLL_SECONDS, retries: 1, retryDelaySeconds: 0, timeoutSeconds: TIMEOUT_SECONDS },
  careful: { pollSeconds: POLL_SECONDS, retries: 1, retryDelaySeconds: 0, ifLost: 'fail' },
} satisfies Record<string, TaskDefaults>;

/** What the cases of a suite share. */
export interface Rig extends TestStack {
  clock: VirtualClock;
  vendor: FakeVendor;
  /** A request that has been seen to start a job. */
  submit?: Pick<VendorCall, 'method' | 'url'>;
}

export type Disturbance = (call: VendorCall) => Promise<Response>;

/** Longer than any wait that the job rule bounds. */
const PATIENCE = 2 * HOUR;

/** One case's run, with the means to disturb it. */
export class Trial {
  /** How many requests the connector has made. */
  calls = 0;
  /** Takes the place of the next submit, once. */
  onSubmit: Disturbance | undefined;
  /** Takes the place of every other request, until it is unset. */
  outage: Disturbance | undefined;
  readonly vendor: FakeVendor;
  readonly #earlierJobs: number;
  readonly #date: string;
  #dag: keyof typeof DAGS = 'plain';
  #intentStored = false;
  #overlapped = false;
  /** By the attempt's key, which is a task's job id when the runner starts the job. The vendor never sees that key. */
  readonly #ledgerIds = new Map<unknown, string>();

  constructor(private readonly rig: Rig) {
    const { engine, clock, vendor } = rig;
    this.vendor = vendor;
    this.#earlierJobs = vendor.jobs.length;
    this.#date = formatInstant(clock.now());
    const stepFunctions = vendor instanceof StepFunctionsStandIn ? vendor : undefined;
    const aws = vendor instanceof AwsStandIn ? [vendor] : [];
    const route = vendorCalls(engine, { clock, stepFunctions, aws, disturb: (call) => this.#carry(call) });
    const undisturbed = vendorCalls(engine, { clock, aws });
    engine.intercept = (call, forward) => {
      // Without status events a crashed run stays down until the case starts it again.
      if (call.kind === 'event') return undefined;
      const writes = call.kind === 'aws' && ['PutItem', 'TransactWriteItems'].includes(call.action);
      this.#intentStored ||= writes && isFromJobFunction(engine, call);
      if (isFromRunner(engine, call)) return this.#noteKey(call, () => undisturbed(call, forward));
      const toRunner = asRunnerCall(engine, call, forward);
      return toRunner ? awsAnswer(this.#carry(toRunner)) : route(call, forward);
    };
  }

  /** This case's lines of the ledger. */
  get jobs(): FakeVendor['jobs'] {
    return this.vendor.jobs.slice(this.#earlierJobs);
  }

  get running(): FakeVendor['jobs'] {
    return this.jobs.filter(({ state }) => state === 'running');
  }

  /** Starts the run, or starts it again, as a person would. */
  async start(dag = this.#dag): Promise<void> {
    this.#dag = dag;
    await this.rig.start(dag, { date: this.#date });
    await this.pass(0);
  }

  /** Ends the task's execution as well as the run's, so that nothing follows the job until the next start. */
  async crash(): Promise<void> {
    const { engine } = this.rig;
    for (const { executionArn, status } of engine.executions()) {
      if (status === 'RUNNING') engine.failExecution(executionArn);
    }
    await this.pass(0);
  }

  async stop(): Promise<void> {
    await this.rig.client.call('cancel', { dag: this.#dag, date: this.#date });
    await this.pass(0);
  }

  pass(seconds: number): Promise<void> {
    return this.rig.clock.advance(seconds * SECOND);
  }

  /** Moves time on until something holds. `failure` says what it means if the run ends first, or hangs. */
  async until(holds: () => unknown, failure: string): Promise<void> {
    const { clock, isIdle } = this.rig;
    const end = clock.now() + PATIENCE;
    await clock.runUntil(() => holds() || isIdle() || clock.now() >= end);
    assert(holds(), failure);
  }

  /** Waits for the vendor to be running a job, and gives its id. */
  async runningJob(): Promise<string> {
    await this.until(() => this.running[0], 'The vendor should be running a job, and is not.');
    await this.pass(0);
    return this.running[0]?.id ?? '';
  }

  async task(): Promise<TaskDocument> {
    const { work } = (await readRun(this.rig, this.#dag, this.#date)).tasks;
    assert(work);
    const withLedgerId = <T extends { jobId: string | null }>(each: T) => ({
      ...each,
      jobId: this.#ledgerIds.get(each.jobId) ?? each.jobId,
    });
    return { ...withLedgerId(work), attempts: work.attempts.map(withLedgerId) };
  }

  hasStarted(jobs: number): void {
    assert(this.jobs.length === jobs, `The vendor started ${this.jobs.length} jobs, and should have started ${jobs}.`);
  }

  /** Waits for the task to end, with so many jobs in the ledger. */
  async endedWith(jobs: number): Promise<TaskDocument> {
    await this.until(() => this.rig.isIdle() || this.jobs.length > jobs, 'The task should have ended, and has not.');
    this.hasStarted(jobs);
    return this.task();
  }

  /** Whether a request is like the one that started a job, whatever ids it carries. */
  isSubmit({ method, url }: VendorCall): boolean {
    const { submit } = this.rig;
    const pattern = (path: string) => path.replace(/[\w-]*\d[\w-]*/g, '*');
    return (
      method === submit?.method &&
      pattern(url.pathname) === pattern(submit.url.pathname) &&
      [...submit.url.searchParams.keys()].every((name) => url.searchParams.has(name))
    );
  }

  /** What must hold at the end of every case. */
  async conclude(): Promise<void> {
    assert(this.rig.submit, "No request of the connector added a job to the vendor's ledger. It must use `fetch`.");
    assert(!this.onSubmit, 'The suite never saw the submit that it was to disturb.');
    assert(!this.#overlapped, 'The vendor ran two jobs of the task at once.');
    assert(this.running.length === 0, 'The task has ended, and its job is still running.');
    assert.deepEqual(this.rig.engine.errors, []);
    // The next case's run needs a logical date of its own.
    await this.pass(1);
  }

  async evidence(): Promise<string> {
    const ledger = this.jobs.map(({ id, state }) => `${id} (${state})`).join(', ') || 'no job';
    const task = await this.task().then(
      ({ state, decision, jobId, error, waitingOn }) => JSON.stringify({ state, decision, jobId, error, waitingOn }),
      (error) => errorInfo(error).message,
    );
    return `The vendor's ledger: ${ledger}\nThe task: ${task}`;
  }

  #noteKey({ invokedWith }: Call, send: () => unknown): unknown {
    const before = this.vendor.jobs.length;
    const reply = send();
    const job = this.vendor.jobs[before];
    if (job) this.#ledgerIds.set(Object(invokedWith).key, job.id);
    return reply;
  }

  #carry(given: VendorCall): Promise<Response> {
    this.calls += 1;
    const call = { ...given, send: () => this.#deliver(given) };
    const { onSubmit, outage } = this;
    // Some vendors have one endpoint for everything, so a request from before the intent is never taken for the submit.
    if (onSubmit && this.#intentStored && this.isSubmit(call)) {
      this.onSubmit = undefined;
      return onSubmit(call);
    }
    return outage ? outage(call) : call.send();
  }

  async #deliver({ method, url, send }: VendorCall): Promise<Response> {
    const before = this.vendor.jobs.length;
    const response = await send();
    if (this.vendor.jobs.length > before) this.rig.submit ??= { method, url };
    this.#overlapped ||= this.running.length > 1;
    return response;
  }
}
