import { Refusal } from '../errors.js';
import { LIMITS } from '../limits.js';

const NAME = new RegExp(`^[A-Za-z0-9][\\w-]{0,${LIMITS.nameLength - 1}}$`);

export function checkName(kind: string, name: string): void {
  if (typeof name === 'string' && NAME.test(name)) return;
  throw new Refusal(
    'InvalidDag',
    `"${name}" cannot name a ${kind}. Use up to ${LIMITS.nameLength} letters, digits, "_" and "-", starting with a letter or digit.`,
  );
}

export function checkCount(subject: string, what: string, count: number, limit: number): void {
  if (count > limit) throw new Refusal('LimitExceeded', `${subject} has ${count} ${what}; the limit is ${limit}.`);
}
