import * as z from 'zod';
import { forEach } from '../../model/each.js';
import type { JsonObject } from '../../model/json.js';
import type { JobStatus } from '../connector.js';
import { ConnectorError } from '../connector-error.js';
import type { SnowflakeCall } from './api.js';
import { askHandle, type HandleState } from './handle.js';
import { dmlCounts, firstRows, type Result } from './results.js';

const MOST_STATEMENTS = 100;
/** After this many statements without an answer, the rest are left for the next poll. */
const MOST_UNANSWERED = 8;
/** The batch has succeeded, so results that cannot be fetched delay the task by this many polls and no more. */
const MOST_FAILED_POLLS = 3;

/** How far the results of a finished batch have been read. It is the job's memo. */
export const progressSchema = z.object({
  /** `counts` is there once the statement needs no more asking. */
  statements: z.array(z.object({ queryId: z.string(), counts: z.record(z.string(), z.number()).optional() })),
  last: z.object({ rows: z.array(z.record(z.string(), z.json())), rowCount: z.number().optional() }),
  truncated: z.boolean(),
  failedPolls: z.number(),
});
export type Progress = z.output<typeof progressSchema>;

/** The start of reading a batch that has succeeded. A statement without children is its own result. */
export function startProgress(handle: string, result: Result, partial: boolean): Progress {
  const children = result.statementHandles.filter((child) => child !== handle);
  if (children.length === 0) {
    const { truncated, ...last } = firstRows(result);
    const statements = [{ queryId: handle, counts: dmlCounts(result) }];
    return { statements, last, truncated: truncated || partial, failedPolls: 0 };
  }
  const kept = children.filter((_, index) => index < MOST_STATEMENTS - 1 || index === children.length - 1);
  const statements = kept.map((queryId) => ({ queryId }));
  return { statements, last: { rows: [] }, truncated: kept.length < children.length, failedPolls: 0 };
}

/** Asks about each statement that is still unread. The batch has committed, so no answer about one of them can fail it. */
export async function readBatch(handle: string, before: Progress, call: SnowflakeCall): Promise<JobStatus> {
  const progress = structuredClone(before);
  let running = false;
  let misses = 0;

  const unread = [...progress.statements.entries()].filter(([, { counts }]) => !counts);
  await forEach(unread, async ([index, statement]) => {
    if (misses >= MOST_UNANSWERED) return;
    const child = await askChild(statement.queryId, call);
    if (child === undefined) misses++;
    else if (child.state === 'active') running = true;
    else statement.counts = record(progress, child, index === progress.statements.length - 1);
  });
  const unanswered = misses > 0;

  const queryIds = [...new Set([handle, ...progress.statements.map(({ queryId }) => queryId)])];
  if (unanswered) progress.failedPolls += 1;
  if (running || (unanswered && progress.failedPolls < MOST_FAILED_POLLS)) {
    return { state: 'active', output: { queryIds }, memo: progress };
  }
  const statements: JsonObject[] = progress.statements.map(({ queryId, counts }) => ({ queryId, ...counts }));
  const truncated = progress.truncated || unanswered;
  return { state: 'succeeded', output: { queryIds, statements, ...progress.last, truncated } };
}

function record(progress: Progress, child: HandleState, isLast: boolean): Record<string, number> {
  if (child.state !== 'succeeded') {
    progress.truncated = true;
    return {};
  }
  if (isLast) {
    const { truncated, ...last } = firstRows(child.result);
    progress.last = last;
    progress.truncated ||= truncated || child.partial;
  }
  return dmlCounts(child.result);
}

async function askChild(handle: string, call: SnowflakeCall): Promise<HandleState | undefined> {
  try {
    return await askHandle(handle, call);
  } catch (error) {
    if (error instanceof ConnectorError) return undefined;
    throw error;
  }
}
