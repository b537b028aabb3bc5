import * as z from 'zod';
import type { ErrorInfo } from '../../model/errors.js';

const lines = z.array(z.string()).optional().catch(undefined);
/** Node calls the stack `trace`, and most other runtimes `stackTrace`. */
const errorSchema = z.object({
  errorType: z.string().default('JobFailed'),
  errorMessage: z.string().default(''),
  trace: lines,
  stackTrace: lines,
});

/** Reads Lambda's account of a function's error, which a custom runtime may write in any form. */
export function errorIn(payload: string): ErrorInfo & { frames: string[] } {
  try {
    const { errorType, errorMessage, trace, stackTrace = [] } = errorSchema.parse(JSON.parse(payload));
    const frames = trace?.filter((line) => /^\s+at /.test(line)) ?? stackTrace.map((line) => line.trimEnd());
    return { name: errorType, message: errorMessage, frames };
  } catch {
    return { name: 'JobFailed', message: payload, frames: [] };
  }
}
