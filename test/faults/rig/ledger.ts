import { VENDORS, vendorOf } from '../vendors/index.js';
import { secretName } from './stack.js';

/** Every job that the vendors ran, with the call that `sent` it and any that made it `cancel`. Its `owner` is `dag date task`. */
export class Ledger {
  /** Each has its `vendor`, its `number` among that vendor's accounts and, if it has been started, its `standIn`. */
  accounts = [];
  /** Is told of each new job's line and plan. */
  onJob = () => {};
  #lines = new Map();
  #counts = new Map();
  #sender;

  /** `plan(owner, number)` says how a task's first, second or later job goes. */
  constructor(plan, now) {
    Object.assign(this, { plan, now });
  }

  /** Starts the stand-ins that these dags use, unless they are there. */
  async openAccounts(dags, behaviour) {
    for (const { kind, account: number = 0 } of dags.flatMap(({ tasks }) => Object.values(tasks))) {
      const vendor = vendorOf(kind);
      if (!vendor || this.accounts.some((each) => each.vendor === vendor && each.number === number)) continue;
      const standIn = await vendor.start?.({ now: this.now, plan: this.#nextPlan, ...behaviour[vendor.name] });
      this.accounts.push({ vendor, number, standIn, secret: secretName(vendor, number) });
    }
  }

  /** Always a new object, by which a job is known. A repair keeps its run's id and gets a new plan. */
  #nextPlan = () => {
    const owner = this.#sender.task;
    this.#counts.set(owner, (this.#counts.get(owner) ?? 0) + 1);
    return { ...this.plan(owner, this.#counts.get(owner)) };
  };

  accountAt = (url) => this.accounts.find(({ standIn }) => standIn && url.startsWith(`${standIn.url}/`));

  accountFor(call) {
    if (call.kind === 'fetch') return this.accountAt(call.url);
    if (call.kind === 'account') return this.accounts.find(({ vendor }) => vendor.serves?.(call));
    if (call.kind !== 'aws' || call.service === 'dynamodb' || call.caller.name !== 'relatch-job') return undefined;
    return this.accounts.find(({ vendor }) => vendor.serves?.(call));
  }

  /** Delivers a call to a vendor. The clock lets one go at a time, so whatever changes there is this call's doing. */
  async deliver(account, call, sent, forward) {
    const { vendor, standIn } = account;
    this.#sender = sent;
    this.#read(account);
    try {
      return await (vendor.answer ? vendor.answer(standIn, call, this.clock) : forward());
    } finally {
      this.#read(account, sent);
    }
  }

  #read({ vendor, number, standIn }, sent) {
    if (vendor.lines) return;
    for (const job of vendor.jobs?.(standIn, this.engine) ?? standIn.jobs) {
      const key = job.plan ?? job.id;
      if (!this.#lines.has(key)) {
        const { id = sent.key, request } = job;
        const first = {
          vendor: vendor.name,
          account: number,
          id,
          request,
          owner: sent.task,
          cannotCancel: vendor.cannotCancel,
        };
        this.#lines.set(key, { ...first, sent, startedAt: this.now() });
        this.onJob(this.#lines.get(key), job.plan);
      }
      const line = Object.assign(this.#lines.get(key), { state: job.state, endedAt: job.endedAt ?? Infinity });
      line.foundNothing = job.foundNothing;
      line.effects = job.effects;
      line.coveredAt = vendor.coveredAt?.(job, standIn);
      if (sent && (job.outcome ?? job.state) === 'cancelled') line.cancel ??= sent;
    }
  }

  standInOf({ vendor, account }) {
    return this.accounts.find((each) => each.vendor.name === vendor && each.number === account).standIn;
  }

  mayForget = (job) => VENDORS.find(({ name }) => name === job.vendor).forgets;

  /** Makes the vendor deny a job, and any repairs of it. */
  forget(job) {
    this.standInOf(job).forget(job.id);
    for (const line of this.jobs) {
      if (line.id === job.id && this.standInOf(line) === this.standInOf(job)) line.forgottenAt ??= this.now();
    }
  }

  /** Oldest first. A job that is running has `endedAt: Infinity`. */
  get jobs() {
    for (const account of this.accounts) this.#read(account);
    const whole = this.accounts.flatMap(({ vendor, number, standIn, secret }) =>
      (vendor.lines?.(standIn, this.engine, this.journal, secret) ?? []).map((line) => ({
        ...line,
        vendor: vendor.name,
        account: number,
      })),
    );
    return [...this.#lines.values(), ...whole].sort((a, b) => a.startedAt - b.startedAt);
  }
}
