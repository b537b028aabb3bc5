import { setTimeout as pause } from 'node:timers/promises';
import { MINUTE, SECOND } from '../model/time/time.js';
import { isPassing } from './errors.js';

export interface PollOptions {
  /** Ends the wait, which leaves the work as it is. Default: none. */
  signal?: AbortSignal;
  /** Told of each passing AWS error before it is ridden out; it may throw to give up. Default: none. */
  onPassingError?: (error: unknown) => void;
}

export interface FollowOptions<Progress> extends PollOptions {
  /** Called with every reading, changed or not. Default: none. */
  onProgress?: (progress: Progress) => void | Promise<void>;
}

const PATIENCE = 10 * MINUTE;

/** A thirtieth of the time waited so far: short work is noticed at once, and long work costs few calls. */
export function pollDelay(waited: number): number {
  return Math.min(Math.max(waited / 30, 100), 3 * SECOND);
}

/** Looks until `look` gives a value. */
export async function poll<T>(look: () => Promise<T | undefined>, { signal, onPassingError }: PollOptions): Promise<T> {
  const began = Date.now();
  let failingSince: number | undefined;
  for (;;) {
    try {
      const found = await look();
      if (found !== undefined) return found;
      failingSince = undefined;
    } catch (error) {
      failingSince ??= Date.now();
      if (!isPassing(error) || Date.now() - failingSince > PATIENCE) throw error;
      onPassingError?.(error);
    }
    await pause(pollDelay(Date.now() - began), undefined, { signal });
  }
}
