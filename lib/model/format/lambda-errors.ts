import * as z from 'zod';
import type { ErrorInfo } from '../errors.js';
import { errorInfo, Refusal } from '../errors.js';
import { textWithCommands } from '../remedies.js';
import { errorSchema } from './common.js';

// Of an error, Lambda reports only the name, the message and the stack: as an invocation's reply, and as the cause of
// the execution that it fails. A refusal's stack tells nobody anything, so its remedies travel there.

/** The error for a function to throw. Its message has the remedies as commands, for those who read it in the console. */
export function toLambdaError(program: string, error: unknown): unknown {
  if (!(error instanceof Refusal) || !error.remedies) return error;
  const worded = new Refusal(error.name, textWithCommands(program, error));
  return Object.assign(worded, { stack: JSON.stringify(errorInfo(error)) });
}

const reportSchema = z.object({
  errorType: z.string().default('Error'),
  errorMessage: z.string(),
  trace: z.array(z.string()).default([]),
});

/** The error as the function had it, from Lambda's report. */
export function fromLambdaError(report: string): ErrorInfo {
  const { errorType, errorMessage, trace } = reportSchema.parse(JSON.parse(report));
  return trace[0]?.startsWith('{')
    ? errorSchema.parse(JSON.parse(trace[0]))
    : { name: errorType, message: errorMessage };
}
