import type { RunKey } from '../../model/format/common.js';
import { getRun } from '../../store/runs.js';
import type { ControlContext } from '../context.js';
import { reviveAndDispatch } from '../run/start.js';
import { recoverRun } from './runs.js';

/** Does for one run what the sweeper does for all. It is no start, so nothing that failed under this one is repeated. */
export async function reviveRun(context: ControlContext, key: RunKey): Promise<void> {
  await recoverRun(context, key, { byPerson: true });
  const dag = context.deployment.dag(key.dag);
  if (dag && (await getRun(context.table, key))?.state === 'pending') await reviveAndDispatch(context, dag);
}
