import * as z from 'zod';
import { own } from '../../model/json.js';
import type { Call, ReadSecret } from '../connector.js';
import { lasting } from '../connector-error.js';
import { checkEach } from '../kit/check.js';

// The `secrets` option, which gives the code a variable for each `NAME` or `NAME.field`.

const VARIABLE = 'a name must be letters, digits and "_", and start with neither a digit nor RELATCH_';
const REFERENCE = "give a secret's name, or its name and a field as in 'vendor.token'; never its value";

/** An object by the names of environment variables. */
export function variables<Value extends z.ZodType>(value: Value) {
  return z.record(z.string().regex(/^(?!RELATCH_)[A-Za-z_]\w*$/), value, {
    error: ({ code }) => (code === 'invalid_key' ? VARIABLE : 'give an object by the names of variables'),
  });
}

export const secretsOption = variables(
  z
    .string(REFERENCE)
    .trim()
    .regex(/^[A-Za-z][\w-]{0,47}(\.[\w.-]{1,100})?$/, REFERENCE),
).optional();

export const secretName = (reference: string): string => reference.replace(/\..*/, '');

/** Undefined for a whole secret. */
export const secretField = (reference: string): string | undefined => /\.(.*)/.exec(reference)?.[1];

/** What a reference takes from its secret's text. */
export function pickSecret(reference: string, text: string): string {
  const [name, field] = [secretName(reference), secretField(reference)];
  if (field === undefined) return text;
  const fields = fieldsIn(text);
  const value = fields && own(fields, field);
  if (value !== undefined) return typeof value === 'string' ? value : JSON.stringify(value);
  const problem = fields ? `has no field "${field}"` : `is not a JSON object, so it has no field "${field}"`;
  throw lasting('InvalidCredentials', `The secret "${name}" ${problem}.`);
}

function fieldsIn(text: string): Record<string, unknown> | undefined {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(text.trim()));
  } catch {
    // The parser's message quotes the text.
    return undefined;
  }
}

/** Each variable's value. Without `read` there are none. */
export async function readSecrets(
  secrets: Record<string, string> = {},
  read?: ReadSecret,
): Promise<Record<string, string>> {
  if (!read) return {};
  const values = Object.entries(secrets).map(async ([variable, reference]) => [variable, await read(reference)]);
  return Object.fromEntries(await Promise.all(values));
}

/** For `credentials check`. */
export function checkSecrets(
  { readSecret }: Call<unknown>,
  tasks: { secrets?: Record<string, string> }[],
): Promise<void> {
  const references = new Set(tasks.flatMap(({ secrets = {} }) => Object.values(secrets)));
  return checkEach(references, async (reference) => void (await readSecret?.(reference)));
}
