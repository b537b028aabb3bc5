import * as z from 'zod';
import type { Json } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { strictKeys } from '../../model/parsing.js';
import { type ResourceKind, resourceOption } from '../kit/aws-resource.js';
import { secretsOption } from './secrets.js';

export const [RUN_CODE, LAMBDA_INVOKE] = ['run-code', 'lambda-invoke'] as const;

/**
 * The pool of a task that names none. Code holds a Lambda slot for minutes, and `lambdaInvoke` holds two. A new account
 * may have only ten, and Relatch's own functions need some of them.
 */
export const CODE_POOL = { name: 'code', size: 4 };

/** Code may be handed all of another task's output. */
export const CODE_FILLED_BYTES = LIMITS.outputBytes + LIMITS.taskBytes;

/** The options of `runCode`, with the file as a path from the app's working directory. */
export interface EntryOptions {
  entry: string;
  /**
   * The code's first argument. Templates work in its strings.
   * @default {}
   */
  input?: Json;
  /**
   * Variables that hold secrets, each named as `NAME` or `NAME.field`.
   * @default none
   */
  secrets?: Record<string, string>;
}

/** The options of `lambdaInvoke`, with the construct replaced by text. */
export interface FunctionOptions {
  function: string;
  /**
   * The function's event. Templates work in its strings.
   * @default {}
   */
  input?: Json;
}

export const FUNCTION: ResourceKind = {
  service: 'lambda',
  prefix: 'function:',
  name: /^[\w-]{1,64}(:(\$LATEST|[\w-]{1,128}))?$/,
  page: /#\/functions\/([\w-]+)(?:\/(?:aliases|versions)\/([\w-]+))?/,
  help: 'give a Lambda function, version or alias: the construct, its name or its ARN',
};

export const ENTRY_HELP = "give a TypeScript or JavaScript file, such as new URL('./work.ts', import.meta.url)";

const input = z.json('give JSON: no dates, functions or undefined').optional();

export const entrySchema = strictKeys({
  entry: z.string(ENTRY_HELP).min(1, ENTRY_HELP),
  input,
  secrets: secretsOption,
}) as z.ZodType<EntryOptions, EntryOptions>;

export const functionSchema = strictKeys({ function: resourceOption(FUNCTION), input }) as z.ZodType<
  FunctionOptions,
  FunctionOptions
>;
