import { type BackfillDocument, fitBackfillDocument } from '../../model/backfill/documents.js';
import { WorkFailed } from '../../model/errors.js';
import type { BackfillRecord } from '../../model/format/backfill-record.js';
import { parseBackfillInput } from '../../model/format/inputs.js';
import {
  type BackfillState,
  CAUSE_BYTES,
  type Caller,
  OUTPUT_BYTES,
  STEPS_PER_EXECUTION,
} from '../../model/format/payloads.js';
import { isActive } from '../../model/run/states.js';
import { ignoreConflict } from '../../store/conflicts.js';
import { requireBackfill, viewBackfill, viewDryRun } from '../../store/views.js';
import type { ControlContext } from '../context.js';
import { executionName } from '../names.js';
import { backfillCommand, giveNewExecution } from './commands.js';
import { dispatchBackfill, hasFreeSlot } from './dispatch.js';

// The steps of the backfill machine. Finishing runs refill their own slots, so its loop only starts the first ones,
// reports the end, and gives people an execution to stop.

export type BackfillResult =
  { next: 'wait'; waitSeconds: number; backfill: BackfillState } | { next: 'done'; result: object };

const done = ({ program }: ControlContext, document: BackfillDocument): BackfillResult => ({
  next: 'done',
  result: fitBackfillDocument(program, document, OUTPUT_BYTES),
});

export async function commandBackfill(
  context: ControlContext,
  given: unknown,
  caller: Caller,
): Promise<BackfillResult> {
  const input = parseBackfillInput(given);
  const handedOff = input.action !== undefined && input.handoff === executionName(caller.arn);
  const backfill = handedOff
    ? await requireBackfill(context.table, input.dag)
    : await backfillCommand(context, input, caller.arn, caller);
  if (input.action === undefined && input.dryRun) {
    return done(context, await viewDryRun(context.table, context.deployment.requireDag(input.dag), backfill));
  }
  if (backfill.execution?.arn !== caller.arn) return done(context, await viewBackfill(context.table, backfill));
  return followBackfill(context, { dag: backfill.dag, id: backfill.id, steps: 0 }, caller);
}

export async function followBackfill(
  context: ControlContext,
  state: BackfillState,
  caller: Caller,
): Promise<BackfillResult> {
  const backfill = await dispatchBackfill(context, state);
  if (!backfill) throw new Error(`Backfill ${state.id} of dag "${state.dag}" is not in the table.`);
  if (!isActive(backfill) || backfill.execution?.arn !== caller.arn) return ending(context, backfill);
  const steps = state.steps + 1;
  const successor = steps >= STEPS_PER_EXECUTION && (await giveNewExecution(context, backfill).catch(ignoreConflict));
  if (successor) return ending(context, successor);
  const waitSeconds = hasFreeSlot(backfill) ? 0 : Math.min(60, steps);
  return { next: 'wait', waitSeconds, backfill: { ...state, steps } };
}

async function ending(context: ControlContext, backfill: BackfillRecord): Promise<BackfillResult> {
  const document = await viewBackfill(context.table, backfill);
  if (backfill.state !== 'failed') return done(context, document);
  const dates = document.dates.filter(({ state }) => state === 'failed' || state === 'cancelled');
  throw new WorkFailed('BackfillFailed', fitBackfillDocument(context.program, { ...document, dates }, CAUSE_BYTES));
}
