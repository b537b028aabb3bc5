import { Refusal } from '../../model/errors.js';
import type { RunKey } from '../../model/format/common.js';
import { checkStillHolds } from '../../model/run/plan.js';
import { instantOrNull } from '../../model/time/time.js';
import { putCopies } from '../../store/alerts.js';
import { retryOnConflict } from '../../store/conflicts.js';
import { putRun } from '../../store/runs.js';
import { listTasks } from '../../store/tasks.js';
import { requireRun } from '../../store/views.js';
import { announce } from '../alerts/announce.js';
import { raiseForDismissal } from '../alerts/raise.js';
import type { ControlContext } from '../context.js';

/** A person's `dismiss`. It changes no state, so nothing that waits for the run goes on. */
export async function dismissRun(
  context: ControlContext,
  key: RunKey,
  { note, endedAt }: { note?: string; endedAt?: string },
) {
  const { table } = context;
  const alerts = await retryOnConflict(async () => {
    const before = await requireRun(table, key);
    checkStillHolds(endedAt, instantOrNull(before.endedAt), 'The run');
    if (before.state !== 'failed') {
      throw new Refusal(
        'NothingToDismiss',
        `Only a failed run can be dismissed, and this one's state is ${before.state}.`,
      );
    }
    const dismissed = { ...before, dismissed: { note: note || before.dismissed?.note } };
    const { run, alerts } = await raiseForDismissal(context, dismissed, await listTasks(table, key));
    await table.commit([putRun(run, before), ...putCopies(alerts)]);
    return alerts;
  });
  await announce(context, alerts);
}
