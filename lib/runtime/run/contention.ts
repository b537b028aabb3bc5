import { SECOND } from '../../model/time/time.js';
import type { ControlContext } from '../context.js';

/** Leaves room for several pauses in one invocation. */
const LONGEST_PAUSE = 10 * SECOND;

/**
 * Pauses after a conflict over an item that up to `writers` others are about to write.
 *
 * When a hundred runs end together, one of them gets to write their backfill's record. If the other 99 tried again at
 * once, again only one would win, and so on through five thousand tries. So each waits a random part of the time that
 * all need to go one by one. It estimates that from its own try, which began at `began`.
 */
export async function backOffAfterConflict(context: ControlContext, writers: number, began: number): Promise<void> {
  const spread = Math.min(writers * (context.now() - began), LONGEST_PAUSE);
  if (spread > 0) await new Promise((resolve) => setTimeout(resolve, context.random() * spread));
}
