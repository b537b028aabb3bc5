import type * as z from 'zod';
import { describeIssues } from '../model/parsing.js';
import { AwsError } from './errors.js';

export function parseRequest<T>(schema: z.ZodType<T>, input: unknown, errorName = 'ValidationException'): T {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new AwsError(errorName, describeIssues(parsed.error));
  return parsed.data;
}

export function parseJson<T>(text: string, errorName: string): T {
  try {
    return JSON.parse(text);
  } catch {
    throw new AwsError(errorName, 'The text is not valid JSON.');
  }
}
