/** Makes the reads that AWS calls eventually consistent out of date: the table's indexes, and executions' statuses. */
export interface Lag {
  /** The longest delay. About half of the draws give none. */
  seconds: number;
  /** Seed it to repeat a test; `() => 1` makes every delay the longest. Default: the engine's `random`. */
  random?: () => number;
}

/** Gives a function that draws one delay, in milliseconds. */
export function delaysOf({ seconds, random }: Lag, engineRandom: () => number): () => number {
  return () => Math.max(0, 2 * (random ?? engineRandom)() - 1) * seconds * 1000;
}
