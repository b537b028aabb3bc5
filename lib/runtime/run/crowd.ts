import { SECOND } from '../../model/time/time.js';
import type { ControlContext } from '../context.js';

/** Leaves room for several pauses in one invocation. */
const LONGEST_PAUSE = 10 * SECOND;

/**
 * Pauses after a lost race for an item that up to `writers` others are about to write.
 *
 * When a hundred runs end together, one wins their backfill's record. If the rest tried again at once, one of them would
 * win, and so on through five thousand tries. So each picks a random moment in the time that all need to go one by one,
 * judging that by its own try, which began at `began`.
 */
export async function standBack(context: ControlContext, writers: number, began: number): Promise<void> {
  const spread = Math.min(writers * (context.now() - began), LONGEST_PAUSE);
  if (spread > 0) await new Promise((resolve) => setTimeout(resolve, context.random() * spread));
}
