import { dateAction, endedIfDone, isSkip, ticksOf, withOutcome } from '../../model/backfill/backfill.js';
import type { Dag } from '../../model/dag/manifest.js';
import { forEach } from '../../model/each.js';
import type { BackfillRecord, DateOutcome, RunRecord } from '../../model/format/records.js';
import { calendarOf } from '../../model/run/calendar.js';
import { startedRun } from '../../model/run/run.js';
import { formatInstant, SECOND } from '../../model/time/time.js';
import { getBackfill, putBackfill, type StoredBackfill } from '../../store/backfills.js';
import type { Change } from '../../store/changes.js';
import { listRuns, putRun, type StoredRun } from '../../store/runs.js';
import type { ControlContext } from '../context.js';
import { launchRun, withLaunch } from '../run/launch.js';

/** Twenty of the largest runs fit a transaction's 4 MB. */
const DATES_PER_WRITE = 20;
/** A long stretch of skipped dates is left to the backfill's own execution, which then goes on without a wait. */
const WRITES_AT_ONCE = 200;
const WORKING_TIME = 20 * SECOND;

export function hasFreeSlot(backfill: BackfillRecord): boolean {
  const { state, cancelling, active, maxActiveRuns, cursor, plan } = backfill;
  return state === 'running' && !cancelling && active.length < maxActiveRuns && cursor.position < plan.total;
}

/**
 * Gives dates their turn while there are slots, and returns the backfill as it was last seen. It stops at a lost race:
 * whoever writes a running backfill dispatches afterwards, so the last writer fills every slot, and if that one dies
 * the backfill's own execution does.
 */
export async function dispatchBackfill(context: ControlContext, key: { dag: string; id: string }) {
  const until = context.now() + WORKING_TIME;
  let backfill = await getBackfill(context.table, key);
  for (
    let writes = 0;
    backfill && hasFreeSlot(backfill) && writes < WRITES_AT_ONCE && context.now() < until;
    writes++
  ) {
    const after = await takeDates(context, backfill);
    if (!after) break;
    backfill = after;
  }
  return backfill;
}

/** The dates' runs and outcomes are written with the cursor, so none is lost or taken twice. */
async function takeDates(context: ControlContext, before: StoredBackfill): Promise<StoredBackfill | undefined> {
  const dag = context.deployment.dag(before.dag);
  const turn = dag
    ? await planTurn(context, dag, before)
    : { backfill: { ...before, cancelling: true }, skipped: [], runs: [], changes: [] };
  const backfill = endedIfDone(turn.backfill, context.now());
  const changes = [...(await putBackfill(context.table, backfill, before, turn.skipped)), ...turn.changes];
  const rev = await context.table.commit(changes);
  if (rev === undefined) return undefined;
  await forEach(turn.runs, (run) => launchRun(context, run));
  return { ...backfill, rev };
}

async function planTurn(context: ControlContext, dag: Dag, before: BackfillRecord) {
  const ticks: number[] = [];
  for (const tick of ticksOf(before.plan, before.cursor.tick)) if (ticks.push(tick) === DATES_PER_WRITE) break;
  const range = { from: formatInstant(Math.min(...ticks)), to: formatInstant(Math.max(...ticks)) };
  const existing = new Map((await listRuns(context.table, dag.id, range)).map((run) => [run.logicalDate, run]));

  let backfill = before;
  const skipped: DateOutcome[] = [];
  const runs: RunRecord[] = [];
  const changes: Change[] = [];
  for (const tick of ticks) {
    if (!hasFreeSlot(backfill)) break;
    const { position } = backfill.cursor;
    const logicalDate = formatInstant(tick);
    const found = existing.get(logicalDate);
    const action = dateAction(dag.params, backfill, found);
    backfill = { ...backfill, cursor: { position: position + 1, tick } };
    if (isSkip(action)) {
      const outcome = { dag: dag.id, id: backfill.id, position, state: 'skipped' as const, reason: action };
      skipped.push(outcome);
      backfill = withOutcome(backfill, outcome);
      continue;
    }
    const run = runFor(context, dag, backfill, logicalDate, found, action === 'rerun');
    runs.push(run);
    changes.push(putRun(run, found));
    backfill = { ...backfill, active: [...backfill.active, { position, logicalDate }] };
  }
  return { backfill, skipped, runs, changes };
}

function runFor(
  context: ControlContext,
  dag: Dag,
  { id, params, skip, plan }: BackfillRecord,
  logicalDate: string,
  existing: StoredRun | undefined,
  rerun: boolean,
): RunRecord {
  const start = { id: context.uuid(), by: 'backfill' as const, at: context.now() };
  const calendar = calendarOf(plan, logicalDate);
  // The params were checked at creation. A deployment that has changed their declaration must not strand the rest.
  return withLaunch(context, {
    ...startedRun(dag, logicalDate, existing, { rerun }, start, calendar),
    ...(rerun && { calendar }),
    params,
    skip,
    backfill: { id },
  });
}
