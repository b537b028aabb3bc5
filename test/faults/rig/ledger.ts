import { TAG_PATTERN, WORK_MACHINE } from './stack.js';

const ownerIn = (request) =>
  TAG_PATTERN.exec(JSON.stringify(request, (_, value) => (typeof value === 'bigint' ? `${value}` : value)))[1];

const EXECUTION_STATES = { RUNNING: 'running', SUCCEEDED: 'succeeded', FAILED: 'failed', ABORTED: 'cancelled' };

/** Every job that the vendors ran, each with the task that sent it, as `dag date task`. */
export class Ledger {
  #counts = new Map();
  /** A repair reuses its run's line in the stand-in, so the line is copied here first. */
  #repaired = [];
  #cancels = [];
  #taskOfInvocation = new Map();
  #airbyteSenders = [];
  #airbyteOwners = [];
  #airbyteQueue = Promise.resolve();

  /** `plan(owner, number)` says how a task's first, second or later job goes. */
  constructor(plan, now) {
    Object.assign(this, { plan, now });
  }

  open(vendors, engine) {
    Object.assign(this, { vendors, engine });
  }

  #next(owner) {
    this.#counts.set(owner, (this.#counts.get(owner) ?? 0) + 1);
    return this.plan(owner, this.#counts.get(owner));
  }

  planTagged = (request) => {
    if (request.run_id) this.#repaired.push(this.#databricksLine(this.vendors.databricks.job(request.run_id)));
    return this.#next(ownerIn(request));
  };

  planAirbyte = () => {
    this.#airbyteOwners.push(this.#airbyteSenders[0]);
    return this.#next(this.#airbyteSenders[0]);
  };

  /** An Airbyte request cannot carry a tag. It goes by its invocation, which begins by reading its own task. */
  watch(call, sentAt, forward) {
    if (call.method === 'DELETE' || call.url?.endsWith('/runs/cancel')) this.#cancels.push({ sentAt, at: this.now() });
    const { invocationId } = call.caller;
    const key = call.input?.Key;
    if (key?.pk.S.startsWith('tasks#') && !this.#taskOfInvocation.has(invocationId)) {
      this.#taskOfInvocation.set(invocationId, [...key.pk.S.split('#').slice(1), key.sk.S].join(' '));
    }
    if (call.method !== 'POST' || call.url !== `${this.vendors.airbyte.credentials.url}/jobs`) return forward();
    // One at a time, so that the stand-in meets them in this order.
    this.#airbyteSenders.push(this.#taskOfInvocation.get(invocationId));
    const reply = this.#airbyteQueue.then(forward).finally(() => this.#airbyteSenders.shift());
    this.#airbyteQueue = reply.catch(() => {});
    return reply;
  }

  #databricksLine(job) {
    const repair = this.vendors.databricks.repairs.findLast(({ runId }) => runId === job.id);
    return { ...line('databricks', job, ownerIn(job.request)), startedAt: repair?.startedAt ?? job.startedAt };
  }

  /** Airbyte's cancel stops the connection's job and Databricks' the run's repair, even one newer than the cancel. */
  #metStrayCancel({ state, startedAt }) {
    return state === 'cancelled' && this.#cancels.some(({ sentAt, at }) => sentAt <= startedAt && startedAt <= at);
  }

  /** Oldest first. A job that is running has `endedAt: Infinity`. */
  get jobs() {
    const { airbyte, snowflake, databricks } = this.vendors;
    const executions = this.engine.executions().filter(({ stateMachineArn }) => stateMachineArn === WORK_MACHINE);
    return [
      ...airbyte.jobs.map((job, index) => line('airbyte', job, this.#airbyteOwners[index])),
      ...snowflake.jobs.map((job) => line('snowflake', job, ownerIn(job.request))),
      ...this.#repaired,
      ...databricks.jobs.map((job) => this.#databricksLine(job)),
      ...executions.map(({ executionArn: id, status, startDate: startedAt, stopDate: endedAt, input }) =>
        line('step-function', { id, state: EXECUTION_STATES[status], startedAt, endedAt }, ownerIn(input)),
      ),
    ]
      .map((job) => ({ ...job, hitByStrayCancel: this.#metStrayCancel(job) }))
      .sort((a, b) => a.startedAt - b.startedAt);
  }
}

function line(vendor, { id, state, startedAt, endedAt = Infinity }, owner) {
  return { vendor, id, owner, state, startedAt, endedAt };
}
