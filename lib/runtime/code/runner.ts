import type { CodeClaim, CodeEnd } from '../../model/format/code.js';
import type { LogPlace } from '../../model/format/logs.js';
import { capError, capOutput } from '../../model/job/attempts.js';
import { LIMITS } from '../../model/limits.js';
import { SECOND } from '../../model/time/time.js';
import { endCodeClaim, winCodeClaim } from '../../store/code-claims.js';
import type { Table } from '../../store/table.js';

export interface RunnerContext {
  table: Table;
  now(): number;
  /** When Lambda will end this invocation. */
  deadline: number;
}

/** An attempt's work, as the runner needs to know it. */
export interface Work {
  /** The page with its log lines. */
  url?: string;
  log?: LogPlace;
  /** When it must be over, should the runner die and never say so. */
  runsUntil: number;
  /** Never throws. With `runsUntil`, the work may go on until then although its end is decided. */
  begin(): Promise<{ end: CodeEnd; runsUntil?: number }>;
}

/** For two machines' clocks, and for a write that is on its way when its sender dies. */
const MARGIN = 30 * SECOND;
const RETRY_PAUSE = 2 * SECOND;

/** Begins the work unless another delivery, or Relatch, has claimed its attempt. Gives the claim as it ended. */
export async function runOnce(context: RunnerContext, key: string, work: Work): Promise<CodeClaim | undefined> {
  const { table, now } = context;
  const claim = { claimedAt: now(), url: work.url, log: work.log, runsUntil: work.runsUntil + MARGIN };
  const won = await winCodeClaim(table, key, claim);
  if (!won) return undefined;

  const { end, runsUntil } = await work.begin();
  const ended = { ...claim, end: capped(end), endedAt: now(), runsUntil: runsUntil && runsUntil + MARGIN };
  await persistently(context, () => endCodeClaim(table, key, won, ended));
  return ended;
}

/** An end that is never stored turns a success into a failure, so an outage is waited out while there is time. */
async function persistently<T>({ now, deadline }: RunnerContext, write: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await write();
    } catch (error) {
      if (now() + RETRY_PAUSE >= deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_PAUSE));
    }
  }
}

export function capped(end: CodeEnd): CodeEnd {
  if (end.state === 'succeeded') return { ...end, output: capOutput(end.output, LIMITS.outputBytes) };
  return { ...end, error: capError(end.error) };
}
