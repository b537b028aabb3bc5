import type { CodeEnd } from '../../model/format/code.js';
import { Hider } from '../../model/hiding.js';
import { SECOND } from '../../model/time/time.js';

// Watches one attempt of a `runCode` entry: stops it when asked or out of time, and keeps its secrets out of its end.

/** How long the code has to end once its signal has aborted, and then the runner to store that. */
export const [GRACE, STORING] = [10 * SECOND, 10 * SECOND];

const CANCELLED: CodeEnd = { state: 'cancelled', error: { name: 'JobCancelled', message: 'The code was cancelled.' } };
const TIMED_OUT: CodeEnd = {
  state: 'failed',
  error: {
    name: 'CodeTimedOut',
    message: "The code was not over within Lambda's 15 minutes. Use runContainer for longer work.",
  },
};

export interface RunningCode {
  ended: Promise<CodeEnd>;
  /** Absent for code in this very process. */
  kill?(): void;
}

export interface Supervision {
  start(signal: AbortSignal): RunningCode;
  secrets: Record<string, string>;
  isAskedToStop(): Promise<boolean>;
  checkEvery: number;
  now(): number;
  /** When Lambda will end the invocation. */
  deadline: number;
}

/** With `runsOn`, the code has ignored its signal and could not be killed. */
export async function supervise(given: Supervision): Promise<{ end: CodeEnd; runsOn: boolean }> {
  const [code, watch] = [new AbortController(), new AbortController()];
  const { ended, kill } = given.start(code.signal);
  const end = await Promise.race([ended, interruption(given, watch.signal)]);
  watch.abort();
  // Also after a throw, for whatever the code has left running. Not after a success, which a listener might undo.
  if (end.state !== 'succeeded') code.abort(Object.assign(new Error(), end.error));
  // What the code returns once it has been told to stop may be half of its work, so it is no success.
  const hasEnded = await Promise.race([ended.then(() => true), elapsed(GRACE).then(() => false)]);
  if (!hasEnded && kill) {
    kill();
    await ended;
  }
  return { end: withoutSecrets(end, new Hider(given.secrets)), runsOn: !hasEnded && !kill };
}

function withoutSecrets(end: CodeEnd, hider: Hider): CodeEnd {
  if (end.state !== 'succeeded') {
    return { ...end, error: { name: hider.hide(end.error.name), message: hider.hide(end.error.message) } };
  }
  const variable = hider.variableIn(JSON.stringify(end.output));
  if (!variable) return end;
  const message = `The result holds the secret in ${variable}, so it is not stored. Leave that out of the result.`;
  const unrepeatable = 'The function has returned, so its work is done, and it is not retried.';
  return { state: 'failed', error: { name: 'SecretInResult', message }, unrepeatable };
}

/** Resolves when the code must stop, unless `ended` aborts first. */
async function interruption(
  { isAskedToStop, checkEvery, now, deadline }: Supervision,
  ended: AbortSignal,
): Promise<CodeEnd> {
  const timeoutAt = deadline - GRACE - STORING;
  while (now() < timeoutAt) {
    await elapsed(Math.min(checkEvery, timeoutAt - now()));
    if (ended.aborted || (await isAskedToStop().catch(() => false))) return CANCELLED;
  }
  return TIMED_OUT;
}

/** An interval, because the embedded engine takes a pending `setTimeout` for idle code, and lets a virtual clock jump. */
function elapsed(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setInterval(() => resolve(clearInterval(timer)), ms);
  });
}
