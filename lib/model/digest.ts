import { createHash } from 'node:crypto';

/** A short name for some JSON values, which is the same whenever they are. */
export function digestOf(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}
