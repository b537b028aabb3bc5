import { createHash } from 'node:crypto';

/** The same short id on every retry of the same request. */
export function stableId(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}

export function executionName(arn: string): string {
  return arn.slice(arn.lastIndexOf(':') + 1);
}
