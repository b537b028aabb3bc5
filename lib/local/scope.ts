import type { Cancel, Clock } from './clock.js';

/** A lifetime: the engine's, an execution's, an invocation's. Closing it ends its timers and its children. */
export class Scope {
  closed = false;
  readonly #cleanups = new Set<() => void>();

  constructor(readonly clock: Clock) {}

  /** Runs `cleanup` when the scope closes, unless the result is called first. */
  defer(cleanup: () => void): Cancel {
    if (this.closed) cleanup();
    else this.#cleanups.add(cleanup);
    return () => this.#cleanups.delete(cleanup);
  }

  child(): Scope {
    const child = new Scope(this.clock);
    child.defer(this.defer(() => child.close()));
    return child;
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    for (const cleanup of this.#cleanups) cleanup();
    this.#cleanups.clear();
  }

  after(ms: number, fire: () => void): Cancel {
    const cancel = this.clock.after(ms, () => {
      forget();
      fire();
    });
    const forget = this.defer(cancel);
    return () => {
      cancel();
      forget();
    };
  }

  /** Never resolves if the scope closes first, so whatever awaits it simply stops. */
  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  /** Passes on the outcome of `work` only while the scope is open. */
  guard<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      work.then(
        (value) => this.closed || resolve(value),
        (error) => this.closed || reject(error),
      );
    });
  }
}

/** Work that keeps a virtual clock still, except while it waits for something that accounts for itself. */
export class Activity {
  #waits = 0;
  #ended = false;
  #release: Cancel;

  constructor(private readonly clock: Clock) {
    this.#release = clock.hold();
  }

  /** Lets time pass until the result is called, once. */
  pause(): () => void {
    if (this.#waits++ === 0) this.#release();
    return () => {
      if (--this.#waits === 0 && !this.#ended) this.#release = this.clock.hold();
    };
  }

  waitFor<T>(work: Promise<T>): Promise<T> {
    return work.finally(this.pause());
  }

  end(): void {
    this.#ended = true;
    this.#release();
  }
}
