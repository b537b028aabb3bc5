import * as z from 'zod';
import { Refusal, type RefusalName } from './errors.js';

/** One line that names each bad field. It never quotes a value, so it is safe for secrets. */
export function describeIssues(error: z.core.$ZodError): string {
  return error.issues
    .map((issue) => (issue.path.length > 0 ? `${issue.path.join('.')}: ${issue.message}` : issue.message))
    .join('; ');
}

/** Options for `z.strictObject`, so that a misspelt key is answered with the right ones. */
export function listingKeys(keys: readonly string[]): { error: z.core.$ZodErrorMap } {
  return {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `unknown key ${issue.keys.map((key) => `"${key}"`).join(', ')}${keys.length > 0 ? `; the keys are ${keys.join(', ')}` : ''}`
        : undefined,
  };
}

export function strictKeys<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.strictObject(shape, listingKeys(Object.keys(shape)));
}

export function parseOrRefuse<T>(schema: z.ZodType<T>, value: unknown, name: RefusalName, subject: string): T {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new Refusal(name, `${subject}: ${describeIssues(parsed.error)}`);
  return parsed.data;
}
