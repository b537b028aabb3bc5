import { existsSync, readFileSync } from 'node:fs';
import type * as z from 'zod';
import { errorInfo } from '../model/errors.js';
import { parseOrRefuse } from '../model/parsing.js';
import { CommandError } from './errors.js';

/** A JSON file of the user's project. One that is missing counts as empty. */
export function readSettings<T>(file: string, schema: z.ZodType<T>): T {
  let value: unknown;
  try {
    value = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  } catch (error) {
    throw new CommandError('InvalidInput', `${file} cannot be read as JSON: ${errorInfo(error).message}`);
  }
  return parseOrRefuse(schema, value, 'InvalidInput', file);
}
