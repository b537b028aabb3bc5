/** What goes wrong with a request. */
export type Fault =
  /** The request takes effect, and the connection is cut before the reply. */
  | { kind: 'drop' }
  /** The connection is cut before the request takes effect. */
  | { kind: 'reset' }
  /** The request hangs until `release`. Stalled `before`, it then takes effect even if its sender has gone. */
  | { kind: 'stall'; when: 'before' | 'after' }
  /** A JSON error in place of the reply; by default `before` the request takes effect, so that it never does. */
  | { kind: 'status'; status: number; body?: unknown; retryAfterSeconds?: number; when?: 'before' | 'after' }
  /** A redirect to a sign-in page, before the request takes effect. */
  | { kind: 'redirect' }
  /** A web page in place of the reply; by default with status 200, `before` the request takes effect. */
  | { kind: 'html'; status?: number; when?: 'before' | 'after' };

export interface FaultHandle {
  /** How many requests have met the fault. */
  readonly hits: number;
  /** Resolves when a request first meets the fault: for one that comes after the effect, once that has happened. */
  readonly reached: Promise<void>;
  /** Ends the fault, and resolves once the requests that it stalled have been handled. */
  release(): Promise<void>;
}

export class ArmedFault implements FaultHandle {
  hits = 0;
  readonly reached: Promise<void>;
  #markReached = () => {};
  #stalled: (() => void)[] = [];

  constructor(
    readonly operation: string,
    readonly fault: Fault,
    public remaining: number,
  ) {
    this.reached = new Promise((resolve) => {
      this.#markReached = resolve;
    });
  }

  get comesAfterEffect(): boolean {
    return this.fault.kind === 'drop' || ('when' in this.fault && this.fault.when === 'after');
  }

  hit(): void {
    this.hits += 1;
    this.remaining -= 1;
    this.#markReached();
  }

  stall(resume: () => void): void {
    this.#stalled.push(resume);
  }

  async release(): Promise<void> {
    this.remaining = 0;
    for (const resume of this.#stalled.splice(0)) resume();
  }
}
