export type Outcome = 'succeeded' | 'failed' | 'cancelled';

/** How a new job will go. */
export interface JobPlan {
  /**
   * How long it runs. With `Infinity` it runs until `finish` or a cancel.
   * @default 0
   */
  seconds?: number;
  /** @default 'succeeded' */
  outcome?: Outcome;
}

/** A line of a stand-in's ledger. Its state is worked out from the clock whenever it is read. */
export class StandInJob<Request = unknown, Plan extends JobPlan = JobPlan> {
  /** Whether the vendor now denies knowing the job. */
  forgotten = false;
  /** A status to report in place of the true one. */
  reportedStatus: string | undefined;
  /** When it will end, or did, in epoch milliseconds. */
  endsAt: number;
  /** How it will end, or did. */
  outcome: Outcome;
  readonly #now: () => number;

  constructor(
    readonly id: string,
    readonly request: Request,
    /** `client` for a job submitted through the API, `other` for one of a person or the vendor's scheduler. */
    readonly startedBy: 'client' | 'other',
    readonly startedAt: number,
    public plan: Plan,
    now: () => number,
  ) {
    this.endsAt = startedAt + (plan.seconds ?? 0) * 1000;
    this.outcome = plan.outcome ?? 'succeeded';
    this.#now = now;
  }

  get state(): 'running' | Outcome {
    return this.#now() < this.endsAt ? 'running' : this.outcome;
  }

  get endedAt(): number | undefined {
    return this.state === 'running' ? undefined : this.endsAt;
  }

  /** Ends the job after a delay, unless it is over by then. */
  end(outcome: Outcome, afterSeconds = 0): void {
    const at = this.#now() + afterSeconds * 1000;
    if (at >= this.endsAt) return;
    this.endsAt = at;
    this.outcome = outcome;
  }
}
