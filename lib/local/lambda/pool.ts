import { type EventLoopUtilization, performance } from 'node:perf_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Json } from '../../model/json.js';
import type { Scope } from '../scope.js';
import type { Container, InvokeResult } from './container.js';

const PATIENCE_MS = 20;
/** A process that never rests still grows its pools, since their containers may be waiting for a queued invocation. */
const LONGEST_PATIENCE_MS = 1000;

/**
 * One function's containers. Loading a bundle costs far more than an invocation, so past the first few a burst
 * queues for a warm container, and the pool grows only while none is coming free and the process has time to spare.
 * When the processor is what holds the containers up, one more would only slow them all.
 */
export class Pool {
  #size = 0;
  readonly #idle: Container[] = [];
  readonly #queue: ((container: Container) => void)[] = [];
  #growth: NodeJS.Timeout | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly eager: number,
    private readonly create: () => Container,
  ) {}

  async invoke(event: Json): Promise<InvokeResult> {
    const release = this.scope.clock.hold();
    const forget = this.scope.defer(release);
    // Calls in process are chains of promises; without this, a busy execution would starve the endpoint.
    await nextTurn();
    const container = await new Promise<Container>((resolve) => {
      this.#queue.push(resolve);
      this.#serve();
    });
    const running = container.invoke(event);
    forget();
    release();
    const result = await running;
    if (container.dead) this.#size--;
    else this.#idle.push(container);
    this.#serve();
    return result;
  }

  #serve(limit = this.eager): void {
    while (this.#queue.length > 0 && (this.#idle.length > 0 || this.#size < limit)) {
      if (this.#idle.length === 0) this.#size++;
      this.#queue.shift()?.(this.#idle.pop() ?? this.create());
      clearTimeout(this.#growth);
      this.#growth = undefined;
    }
    if (this.#queue.length === 0 || this.scope.closed) return;
    this.#growth ??= this.#growLater(performance.eventLoopUtilization());
  }

  #growLater(since: EventLoopUtilization): NodeJS.Timeout {
    return setTimeout(() => {
      const { idle, active } = performance.eventLoopUtilization(since);
      if (idle > active || active >= LONGEST_PATIENCE_MS) this.#serve(this.#size + 1);
      else this.#growth = this.#growLater(since);
    }, PATIENCE_MS);
  }
}
