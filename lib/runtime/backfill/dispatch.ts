import { dropsTheRest, endedIfDone, ticksOf, withOutcome } from '../../model/backfill/backfill.js';
import {
  chooseForDate,
  type DateChoice,
  isLeftFailed,
  isSkip,
  periodToRun,
  sparingOwnParams,
  tasksToSkip,
} from '../../model/backfill/dates.js';
import type { Dag } from '../../model/dag/manifest.js';
import { forEach } from '../../model/each.js';
import type { BackfillRecord, DateOutcome } from '../../model/format/backfill-record.js';
import type { RunRecord } from '../../model/format/run-record.js';
import { type Period, periodAt } from '../../model/run/calendar.js';
import { runOfPeriod, startedRun } from '../../model/run/run.js';
import { SECOND } from '../../model/time/time.js';
import { getBackfill, putBackfill, type StoredBackfill } from '../../store/backfills.js';
import type { Change } from '../../store/changes.js';
import { ignoreConflict } from '../../store/conflicts.js';
import { amongRuns } from '../../store/periods.js';
import { putRun } from '../../store/runs.js';
import type { ControlContext } from '../context.js';
import { launchRun, withLaunch } from '../run/launch.js';

/** Twenty of the largest runs fit a transaction's 4 MB. */
const DATES_PER_WRITE = 20;
/** A long stretch of skipped dates is left to the backfill's own execution, which then goes on without a wait. */
const WRITES_AT_ONCE = 200;
const WORKING_TIME = 20 * SECOND;

export function hasFreeSlot(backfill: BackfillRecord): boolean {
  const { state, active, maxActiveRuns, cursor, plan } = backfill;
  return (
    state === 'running' && !dropsTheRest(backfill) && active.length < maxActiveRuns && cursor.position < plan.total
  );
}

/**
 * Starts or skips the next dates while there are slots, and gives the backfill as it was last seen. It stops at a
 * conflict: whoever writes a running backfill dispatches afterwards, so the last writer fills every slot. If that one
 * dies, the backfill's own execution does.
 */
export async function dispatchBackfill(context: ControlContext, key: { dag: string; id: string }) {
  const until = context.now() + WORKING_TIME;
  let backfill = await getBackfill(context.table, key);
  for (
    let writes = 0;
    backfill && hasFreeSlot(backfill) && writes < WRITES_AT_ONCE && context.now() < until;
    writes++
  ) {
    const after = await takeDates(context, backfill).catch(ignoreConflict);
    if (!after) break;
    backfill = after;
  }
  return backfill;
}

/** The dates' runs and outcomes are written with the cursor, so none is lost or taken twice. */
async function takeDates(context: ControlContext, before: StoredBackfill): Promise<StoredBackfill> {
  const dag = context.deployment.dag(before.dag);
  const batch = dag
    ? await planBatch(context, dag, before)
    : { backfill: { ...before, cancelling: true }, skipped: [], runs: [], changes: [] };
  const backfill = endedIfDone(batch.backfill, context.now());
  const changes = [...(await putBackfill(context.table, backfill, before, batch.skipped)), ...batch.changes];
  const rev = await context.table.commit(changes);
  await forEach(batch.runs, (run) => launchRun(context, run));
  return { ...backfill, rev };
}

async function planBatch(context: ControlContext, dag: Dag, before: BackfillRecord) {
  const { plan } = before;
  let backfill = before;
  const skipped: DateOutcome[] = [];
  const runs: RunRecord[] = [];
  const changes: Change[] = [];
  const ticks = ticksOf(plan, before.cursor.tick);
  for await (const date of amongRuns(context.table, { ...plan, id: dag.id }, ticks, DATES_PER_WRITE)) {
    const { position, tick: tickBefore } = backfill.cursor;
    const choice = sparingOwnParams(dag.params, backfill, chooseForDate(dag.params, backfill, date, tickBefore));
    const { action, run: existing } = choice;
    backfill = { ...backfill, cursor: { position: position + 1, tick: date.tick } };
    if (isSkip(action)) {
      const where = { dag: dag.id, id: backfill.id, position, logicalDate: existing?.logicalDate };
      const outcome = {
        ...where,
        state: 'skipped' as const,
        reason: action,
        leftFailed: isLeftFailed(choice) || undefined,
      };
      skipped.push(outcome);
      backfill = withOutcome(backfill, outcome);
    } else {
      const period = periodToRun(backfill, periodAt(plan, date.tick), date.runs, existing);
      const run = runFor(context, dag, backfill, period, choice);
      runs.push(run);
      changes.push(putRun(run, existing));
      backfill = { ...backfill, active: [...backfill.active, { position, logicalDate: run.logicalDate }] };
    }
    if (!hasFreeSlot(backfill) || skipped.length + runs.length === DATES_PER_WRITE) break;
  }
  return { backfill, skipped, runs, changes };
}

function runFor(
  context: ControlContext,
  dag: Dag,
  backfill: BackfillRecord,
  period: Period,
  choice: DateChoice,
): RunRecord {
  const start = { id: context.uuid(), by: 'backfill' as const, at: context.now() };
  // The params were checked at creation. A deployment that has changed their declaration must not strand the rest.
  return withLaunch(context, {
    ...startedRun(dag, runOfPeriod(period), choice.run, { rerun: choice.action === 'rerun' }, start),
    calendar: period.calendar,
    params: backfill.params,
    skip: tasksToSkip(backfill, choice).map((id) => dag.tasks.find((spec) => spec.renamedFrom?.includes(id))?.id ?? id),
    backfill: { id: backfill.id },
  });
}
