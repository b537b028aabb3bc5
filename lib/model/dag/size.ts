import { isPlainData } from '../json.js';
import { LIMITS } from '../limits.js';

// What a user gives to a dag may hold itself, or be vast. A schema or `JSON.stringify` would then run out of stack or
// take seconds, so these checks come before either. They stop at the limit.

export interface Excess {
  of: 'depth' | 'size';
  /** The key under which the limit was passed. */
  key: string;
}

/** The size that it counts is at most that of the JSON, so an exact check must follow. */
export function excessIn(values: unknown, mostBytes: number): Excess | undefined {
  let bytes = 0;
  const visit = (value: unknown, depth: number): Excess['of'] | undefined => {
    if (depth > LIMITS.nesting) return 'depth';
    bytes += typeof value === 'string' || Array.isArray(value) ? value.length : 1;
    if (bytes > mostBytes) return 'size';
    if (!isPlainData(value)) return undefined;
    for (const [key, child] of Object.entries(value)) {
      if (!Array.isArray(value)) bytes += key.length;
      const excess = visit(child, depth + 1);
      if (excess) return excess;
    }
    return undefined;
  };
  for (const [key, value] of isPlainData(values) ? Object.entries(values) : []) {
    bytes += key.length;
    const of = visit(value, 0);
    if (of) return { of, key };
  }
  return undefined;
}

export function tooDeep(what: string): string {
  return `${what} holds itself, or is nested deeper than the limit of ${LIMITS.nesting} levels.`;
}

/** The limit that the options of a task or a dag are past, as a message. */
export function limitPassedBy(given: object | undefined): string | undefined {
  const { params, forEach, ...options }: { params?: unknown; forEach?: unknown } = given ?? {};
  if (Array.isArray(forEach) && forEach.length > LIMITS.items) {
    return `Its forEach has ${forEach.length} items; the limit is ${LIMITS.items}.`;
  }
  const inList = excessIn({ forEach }, LIMITS.outputBytes);
  if (inList)
    return inList.of === 'depth'
      ? tooDeep('Its forEach')
      : `Its forEach is over the limit of ${LIMITS.outputBytes} bytes.`;
  const inParams = excessIn(params, LIMITS.paramsBytes);
  if (inParams?.of === 'depth') return tooDeep(`Param "${inParams.key}"`);
  if (inParams) return `Its params are over the limit of ${LIMITS.paramsBytes} bytes.`;
  const excess = excessIn(options, LIMITS.taskBytes);
  if (excess?.of === 'depth') return tooDeep(`Its \`${excess.key}\``);
  return (
    excess && `With \`${excess.key}\` it has too many bytes of SQL and other options; the limit is ${LIMITS.taskBytes}.`
  );
}
