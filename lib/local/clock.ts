import { setImmediate as nextTurn } from 'node:timers/promises';
import { DAY } from '../model/time/time.js';

export type Cancel = () => void;

/** The engine's only source of time. */
export interface Clock {
  /** Whether nothing may happen merely because real time has passed. */
  readonly ignoresRealTime?: boolean;
  now(): number;
  /** Calls `fire` once `ms` have passed on this clock. */
  after(ms: number, fire: () => void): Cancel;
  /** Marks work as in flight until the result is called, once. A virtual clock stands still meanwhile. */
  hold(): Cancel;
  /** Like `hold`, for a reply that may never come: the hold lapses after some real time. */
  holdForReply(): Cancel;
}

export const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;
const nothingHeld = (): Cancel => () => {};

export const realClock: Clock = {
  now: () => Date.now(),
  after(ms, fire) {
    const due = Date.now() + ms;
    // Node's timers overflow at 24 days, and can fire a millisecond before `Date` agrees.
    const arm = (): NodeJS.Timeout =>
      setTimeout(
        () => {
          if (Date.now() >= due) fire();
          else timer = arm();
        },
        Math.max(0, Math.min(due - Date.now(), LONGEST_TIMEOUT_MS)),
      );
    let timer = arm();
    return () => clearTimeout(timer);
  },
  hold: nothingHeld,
  holdForReply: nothingHeld,
};

export interface VirtualClockOptions {
  /** Real time after which an unanswered vendor call counts as stalled and time moves on. Default 2,000. */
  stallMs?: number;
  /**
   * For a test that must go the same way on a busy machine: no vendor call counts as stalled, and a handler's timer
   * fires only when the test moves the clock. Default false.
   */
  ignoresRealTime?: boolean;
}

interface Timer {
  at: number;
  order: number;
  fire: () => void;
}

const STUCK_MS = 60_000;
const STALL_CHECKS = 20;

/** Time that moves only when a test moves it, and only while the engine has nothing in flight. */
export class VirtualClock implements Clock {
  readonly ignoresRealTime: boolean;
  #now: number;
  readonly #stallMs: number;
  /** Latest first, so that the next one due is at the end. */
  readonly #timers: Timer[] = [];
  #made = 0;
  #holds = 0;
  readonly #whenIdle = new Set<() => void>();

  constructor(startMs: number, options: VirtualClockOptions = {}) {
    this.#now = startMs;
    this.#stallMs = options.stallMs ?? 2000;
    this.ignoresRealTime = options.ignoresRealTime ?? false;
  }

  now(): number {
    return this.#now;
  }

  after(ms: number, fire: () => void): Cancel {
    const timer = { at: this.#now + Math.max(0, Math.ceil(ms)), order: this.#made++, fire };
    this.#timers.splice(this.#position(timer), 0, timer);
    return () => {
      const position = this.#position(timer);
      if (this.#timers[position] === timer) this.#timers.splice(position, 1);
    };
  }

  hold(): Cancel {
    this.#holds++;
    let held = true;
    return () => {
      if (!held) return;
      held = false;
      if (--this.#holds === 0) for (const wake of this.#whenIdle) wake();
    };
  }

  holdForReply(): Cancel {
    const release = this.hold();
    if (this.ignoresRealTime) return release;
    // Counted in many short steps, so that one long pause of a busy process is not taken for a stall.
    let checks = 0;
    const timer = setInterval(() => {
      if (++checks === STALL_CHECKS) end();
    }, this.#stallMs / STALL_CHECKS);
    const end = () => {
      clearInterval(timer);
      release();
    };
    return end;
  }

  /** Resolves when everything in the engine has ended or is waiting for time to pass. */
  async settle(): Promise<void> {
    do {
      if (this.#holds > 0) await this.#idle();
      // Work passes from one holder to the next through promises, which have all run by the next turn.
      await nextTurn();
    } while (this.#holds > 0);
  }

  /** Moves `ms` forward, firing each timer on the way once the work before it has settled. */
  async advance(ms: number): Promise<void> {
    const end = this.#now + ms;
    await this.settle();
    while (this.#fireNext(end)) await this.settle();
    this.#now = Math.max(this.#now, end);
  }

  /**
   * Fires timers until `done` holds, asking after each instant at which something happened.
   * Throws if that takes more than `limitMs` of virtual time (default 30 days).
   */
  async runUntil(done: () => unknown, { limitMs = 30 * DAY }: { limitMs?: number } = {}): Promise<void> {
    const end = this.#now + limitMs;
    await this.settle();
    while (!(await done())) {
      await this.settle();
      const next = this.#timers.at(-1);
      if (this.#now >= end) throw new Error(`The condition did not hold within ${limitMs} ms of virtual time.`);
      await this.advance(Math.min(next?.at ?? end, end) - this.#now);
    }
  }

  #fireNext(end: number): boolean {
    const timer = this.#timers.at(-1);
    if (!timer || timer.at > end) return false;
    this.#timers.pop();
    this.#now = timer.at;
    timer.fire();
    return true;
  }

  #idle(): Promise<void> {
    return new Promise((resolve, reject) => {
      const wake = () => {
        this.#whenIdle.delete(wake);
        clearTimeout(watchdog);
        resolve();
      };
      const watchdog = setTimeout(() => {
        this.#whenIdle.delete(wake);
        reject(new Error('Work in flight never settled. An interceptor must wait with call.sleep() or call.park().'));
      }, STUCK_MS);
      this.#whenIdle.add(wake);
    });
  }

  #position({ at, order }: Timer): number {
    let low = 0;
    let high = this.#timers.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      const other = this.#timers[middle] as Timer;
      if ((other.at - at || other.order - order) > 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
