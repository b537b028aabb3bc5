import * as z from 'zod';
import type { JsonObject } from '../../model/json.js';
import type { JobRef, Submitted } from '../connector.js';
import { ConnectorError } from '../connector-error.js';
import { int64 } from '../kit/http.js';
import { rethrowInDoubt } from '../kit/http-errors.js';
import { bodyOf, type DatabricksCall, post, refusalOf } from './api.js';
import { latestTasks, type Progress, type Run, readRun, repairsOf } from './run.js';
import { needsRepair, verdictOf, wasSkipped } from './verdict.js';

/** A repair has no idempotency token. Its attempt owns the first repair of the run that is not among the earlier ones. */
export interface Repair {
  runId: string;
  earlierRepairIds: string[];
  taskKeys: string[];
}

/** Overrides last for one try, so a repair has to give them again. */
const OVERRIDES = /^(job_parameters|\w+_params|dbt_commands|performance_target)$/;

/** How Databricks refuses a repair because of another, which its history may not show yet. */
const MEETS_ANOTHER = /ABORTED|ALREADY_EXISTS|latest.repair.id|in progress|active|running/i;

/** The repair that a run needs, or nothing if only a new run will do. */
export function planRepair(run: Run): Repair | undefined {
  const repairs = repairsOf(run);
  const ids = repairs.map(({ id }) => id);
  const latest = repairs.at(-1);
  if (latest && ['active', 'succeeded'].includes(verdictOf(latest))) {
    // A person has repaired it since we saw it fail. That repair becomes this attempt's.
    return { runId: run.run_id, earlierRepairIds: ids.slice(0, -1), taskKeys: [] };
  }
  if (['active', 'succeeded'].includes(verdictOf(run))) {
    throw new ConnectorError('RepairInProgress', `Databricks run ${run.run_id} is being repaired by someone else.`);
  }
  const taskKeys = latestTasks(run)
    .filter(needsRepair)
    .map((task) => task.task_key);
  return taskKeys.length === 0 || wasSkipped(run) ? undefined : { runId: run.run_id, earlierRepairIds: ids, taskKeys };
}

export function ownRepair(run: Run, repair: Repair): Progress | undefined {
  return repairsOf(run).find(({ id }) => !repair.earlierRepairIds.includes(id));
}

/** The run, once its history shows the attempt's repair. History can lag, so a repair is never resent just to find out. */
export async function findRepair(repair: Repair, call: DatabricksCall): Promise<JobRef[]> {
  const run = await readRun(call, repair.runId);
  return run && ownRepair(run, repair) ? [{ id: repair.runId, url: run.run_page_url }] : [];
}

export async function submitRepair(
  repair: Repair,
  original: JsonObject,
  call: DatabricksCall & { resend: boolean },
): Promise<Submitted> {
  const { runId, earlierRepairIds, taskKeys } = repair;
  const run = await readRun(call, runId);
  if (!run) {
    const message = `Databricks no longer has run ${runId}, so it cannot be repaired.`;
    return call.resend ? { kind: 'lost', message } : { kind: 'rejected', error: { name: 'JobRejected', message } };
  }
  const job = { id: runId, url: run.run_page_url };
  // With no tasks of its own, the attempt follows a person's repair.
  if (ownRepair(run, repair) || taskKeys.length === 0) return { kind: 'started', job, existing: true };

  // Always the stored id, never a fresh one: it is what makes Databricks refuse a second repair for this attempt.
  const latestId = earlierRepairIds.at(-1);
  const reply = await post(call, 'runs/repair', {
    ...Object.fromEntries(Object.entries(original).filter(([key]) => OVERRIDES.test(key))),
    run_id: BigInt(runId),
    rerun_tasks: taskKeys,
    latest_repair_id: latestId && BigInt(latestId),
  });
  const refusal = refusalOf(reply);
  if (!refusal) {
    bodyOf(reply, z.object({ repair_id: int64 }));
    return { kind: 'started', job, existing: false };
  }

  const since = await readRun(call, runId).catch(rethrowInDoubt);
  if (since && ownRepair(since, repair)) return { kind: 'started', job, existing: true };
  const message = `Databricks refused to repair run ${runId}: ${refusal.message}`;
  // A bare INVALID_STATE may also mean another repair. By the time of a resend, history would have shown that one.
  const mayMeetAnother = refusal.code === 'INVALID_STATE' && !call.resend;
  if (
    mayMeetAnother ||
    MEETS_ANOTHER.test(`${refusal.code} ${refusal.message}`) ||
    (since && verdictOf(since) === 'active')
  ) {
    throw new ConnectorError('RepairInProgress', message);
  }
  return { kind: 'rejected', error: { name: 'JobRejected', message } };
}
