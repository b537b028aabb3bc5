import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { outputOf } from '../../connectors/kit/aws.js';
import { errorInfo } from '../../model/errors.js';
import { type CodeEnd, type EntryRun, entryFile } from '../../model/format/code.js';
import { SECOND } from '../../model/time/time.js';
import { isCodeAskedToStop } from '../../store/code-claims.js';
import type { RunnerContext, Work } from './runner.js';
import { describeThrown } from './thrown.js';

const STOP_CHECK = 5 * SECOND;
/** How long the code has to end once its signal has aborted, and then the runner to store that. */
const [GRACE, STORING] = [10 * SECOND, 10 * SECOND];

const CANCELLED: CodeEnd = { state: 'cancelled', error: { name: 'JobCancelled', message: 'The code was cancelled.' } };
const TIMED_OUT: CodeEnd = {
  state: 'failed',
  error: {
    name: 'CodeTimedOut',
    message: "The code was not over within Lambda's 15 minutes. Use ecsTask for longer work.",
  },
};

/** Runs a bundled entry in this process. `root` is the folder of the runner's files. */
export function entryWork(context: RunnerContext, run: EntryRun, root: string, url: string | undefined): Work {
  return { url, runsUntil: context.deadline, begin: () => supervise(context, run, join(root, entryFile(run.entry))) };
}

async function supervise(context: RunnerContext, run: EntryRun, file: string): ReturnType<Work['begin']> {
  if (!existsSync(file)) {
    const message = `${run.entry} is not deployed. A deployment that moves or removes it may be under way.`;
    return { end: { state: 'failed', neverBegan: true, error: { name: 'CodeNotStarted', message } } };
  }
  const [code, watch] = [new AbortController(), new AbortController()];
  const running = call(run, file, code.signal);
  const end = await Promise.race([running, interruption(context, run.key, watch.signal)]);
  watch.abort();
  // Also after a throw, for whatever the code has left running. Not after a success, which a listener might undo.
  if (end.state !== 'succeeded') code.abort(Object.assign(new Error(), end.error));
  // What the code returns once it has been told to stop may be half of its work, so it is no success.
  const hasEnded = await Promise.race([running.then(() => true), elapsed(GRACE).then(() => false)]);
  return { end, runsUntil: hasEnded ? undefined : Math.min(context.now() + STORING, context.deadline) };
}

async function call(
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

/** Resolves when the code must stop, unless `ended` aborts first. */
async function interruption(
  { table, now, deadline }: RunnerContext,
  key: string,
  ended: AbortSignal,
): Promise<CodeEnd> {
  const timeoutAt = deadline - GRACE - STORING;
  while (now() < timeoutAt) {
    await elapsed(Math.min(STOP_CHECK, timeoutAt - now()));
    if (ended.aborted || (await isCodeAskedToStop(table, key).catch(() => false))) return CANCELLED;
  }
  return TIMED_OUT;
}

/** An interval, because the embedded engine takes a pending `setTimeout` for idle code, and lets a virtual clock jump. */
function elapsed(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setInterval(() => resolve(clearInterval(timer)), ms);
  });
}
