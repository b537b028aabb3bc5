import { END_EVENTS } from '../../connectors/registry.js';
import { dagMachineName } from '../../model/format/api.js';
import { machineName } from '../../model/format/payloads.js';
import { jobLine } from '../../model/job/lines.js';
import type { ControlContext } from '../context.js';
import { onExecutionEnded } from './sweep.js';

/** An event tells that an execution of Relatch's own has died, or that a task's job has ended. */
export async function onEvent(context: ControlContext, source: string, detail: Record<string, unknown>): Promise<void> {
  const job = END_EVENTS.find((event) => event.source === source)?.jobIn(detail);
  if (typeof job !== 'string') return;
  const { name } = context.deployment;
  const machine = source === 'aws.states' ? (job.split(':')[6] ?? '') : '';
  if (machine.startsWith(dagMachineName(name, '')) || machine === machineName(name, 'backfill')) {
    return onExecutionEnded(context, job);
  }
  const line = jobLine(source, job);
  if (line) await context.wake([line]);
}
