import type { Prepared } from '../../connectors/connector.js';
import type { Address, Holder, RunRecord, TaskRecord } from '../../model/format/records.js';
import { liveJob } from '../../model/job/attempts.js';
import { lastLanding } from '../../model/job/cancels.js';
import { turnLine, waiterIn } from '../../model/job/lines.js';
import type { Move } from '../../model/job/move.js';
import { behindTasks, onBusy } from '../../model/job/sending.js';
import { ownerOf } from '../../model/run/ownership.js';
import { getRun } from '../../store/runs.js';
import type { Table } from '../../store/table.js';
import { getTask } from '../../store/tasks.js';
import { getClaim, listLooseCancels } from '../../store/turns.js';
import { hasAhead } from '../waiting/lines.js';
import { freeTurn } from './intents.js';
import type { JobContext } from './vendors.js';

/** The task's wait for other tasks on the resource where they take turns. Undefined if none of them is in its way. */
export async function awaitTurn(
  context: JobContext,
  run: RunRecord,
  task: TaskRecord,
  address: Address & { turn: string },
  prepared: Prepared<unknown>,
): Promise<Move | undefined> {
  const { table } = context;
  const { turn } = address;
  const busy = (message: string) => ({ name: 'ConnectionBusy', message });
  // The turn is read after the vendor and before the claim. A job that another task had started by then is thus
  // either claimed or covered by that task's turn.
  const isFree = await freeTurn(context, turn);
  const claim = isFree && prepared.kind === 'busy' && prepared.job && (await getClaim(table, turn, prepared.job.id));
  // To attach to a stranger's job, or to fail on it, takes no turn.
  if (isFree && prepared.kind === 'busy' && prepared.action !== 'wait' && !claim) return undefined;

  let error = prepared.kind === 'busy' ? prepared.error : undefined;
  if (!isFree) error = busy(`Another task is submitting to ${turn}.`);
  if (await hasAhead(table, waiterIn(turnLine(turn), run, task.task), 1)) {
    return behindTasks(task, address, error ?? busy(`Other tasks are before it on ${turn}.`), false, context.now());
  }
  if (error && claim && (await isFollowed(table, claim))) return behindTasks(task, address, error, true, context.now());
  if (!error && lastLanding(await listLooseCancels(table, turn, context.now())) > 0) {
    error = busy(`An earlier cancel or submit on ${turn} may still take effect.`);
  }
  return error && onBusy(task, address, { action: 'wait', error }, context.now());
}

/** Whether the task that claimed a job will see it end, and wake the next in line. */
async function isFollowed(table: Table, claim: Holder): Promise<boolean> {
  const [run, holder] = await Promise.all([getRun(table, claim), getTask(table, claim)]);
  if (!run || holder?.state !== 'running') return false;
  return holder.owner === ownerOf(run) && liveJob(holder)?.key === claim.key;
}
