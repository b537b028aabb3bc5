import { createRequire } from 'node:module';
import { outputOf } from '../../connectors/kit/aws.js';
import { errorInfo } from '../../model/errors.js';
import type { CodeEnd } from '../../model/format/code.js';
import type { EntryRun } from '../../model/format/launch.js';
import { describeThrown } from './thrown.js';

/** Calls a bundled entry in this process. */
export async function callEntry(
  { input, key, for: attempt, entry }: EntryRun,
  file: string,
  signal: AbortSignal,
): Promise<CodeEnd> {
  try {
    const exported = createRequire(file)(file).default;
    // CommonJS that was compiled from a module keeps its default export one level down.
    const code: unknown = exported?.default ?? exported;
    if (typeof code !== 'function') throw new TypeError(`The default export of ${entry} is not a function.`);
    return succeededWith(await code(input, { ...attempt, key, signal }));
  } catch (thrown) {
    const error = describeThrown(thrown, file);
    if (!signal.aborted) console.error(`${error.name}: ${error.message}`);
    return { state: 'failed', error };
  }
}

/** The code has done its work, so a result that JSON cannot hold must not lead to a retry. */
function succeededWith(result: unknown): CodeEnd {
  try {
    return { state: 'succeeded', output: outputOf(JSON.stringify(result, (_, value) => asJson(value))) };
  } catch (error) {
    console.error(`The result is left out, because it is not JSON: ${errorInfo(error).message}`);
    return { state: 'succeeded', output: { truncated: true } };
  }
}

/** `JSON.stringify` would throw at a bigint, and would empty a map or a set without a word. */
function asJson(value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return typeof value === 'bigint' ? `${value}` : value;
}
