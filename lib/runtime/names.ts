import { digestOf } from '../model/digest.js';

/** The same short id on every retry of the same request. */
export function stableId(...parts: string[]): string {
  return digestOf(...parts);
}

export function executionName(arn: string): string {
  return arn.slice(arn.lastIndexOf(':') + 1);
}
