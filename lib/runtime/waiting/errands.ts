import { forEach } from '../../model/each.js';
import type { Line, RunKey } from '../../model/format/records.js';
import { runOfLine } from '../../model/job/lines.js';
import { getRun } from '../../store/runs.js';
import { announceStored } from '../alerts/announce.js';
import type { ControlContext } from '../context.js';
import { readHealth } from '../run/launch.js';
import { makeRoom } from '../run/start.js';
import { windDown } from '../run/stop.js';
import { wakeLines } from './wake.js';

/** Does what a task's step has stored the need for and cannot do itself. The sweeper does it too, so it may be lost. */
export async function wakeForTask(context: ControlContext, lines: readonly Line[]): Promise<void> {
  const isDispatch = ({ kind }: Line) => kind === 'dispatch';
  await context.wake(lines.filter((line) => !isDispatch(line)));
  await forEach(lines.filter(isDispatch), (line) => dispatchRun(context, runOfLine(line)));
}

/** The control function's own `wake`. */
export async function wakeAndAnnounce(context: ControlContext, lines: readonly Line[]): Promise<void> {
  const isAlert = ({ kind }: Line) => kind === 'alert';
  await wakeLines(
    context,
    lines.filter((line) => !isAlert(line)),
  );
  await forEach(lines.filter(isAlert), ({ name }) => announceStored(context, name));
}

async function dispatchRun(context: ControlContext, key: RunKey): Promise<void> {
  const run = await getRun(context.table, key);
  const dag = context.deployment.dag(key.dag);
  if (dag && run?.state === 'pending') await makeRoom(context, dag);
  if (!run?.stop) return;
  if (run.execution && (await readHealth(context, run.execution)) === 'alive') {
    await context.executions.stop(run.execution.arn, 'The task that triggered the run was cancelled.');
  }
  await windDown(context, run);
}
