// Every write is conditional on the items being as they were read. These are the ways to deal with one that is not.

/** Another writer has changed an item since it was read, so nothing was written. It is no fault: read and decide again. */
export class WriteConflict extends Error {
  override readonly name = 'WriteConflict';
}

const MOST_TRIES = 100;

/** Calls `readAndWrite` until it gets through without a `WriteConflict`. It must read anew each time. */
export async function retryOnConflict<T>(readAndWrite: () => Promise<T>): Promise<T> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    try {
      return await readAndWrite();
    } catch (error) {
      ignoreConflict(error);
    }
  }
  throw new Error(`Lost ${MOST_TRIES} races in a row for the same items.`);
}

/** For `.catch`, after a write that may as well lose. Any other error is thrown on. */
export function ignoreConflict(error: unknown): undefined {
  if (error instanceof WriteConflict) return undefined;
  throw error;
}

/** Whether the write took effect, for a caller that goes another way if it did not. */
export async function wonRace(write: Promise<unknown>): Promise<boolean> {
  return (await write.then(() => true, ignoreConflict)) ?? false;
}
