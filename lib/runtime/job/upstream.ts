import type { RunRecord } from '../../model/format/run-record.js';
import { idSeenBy } from '../../model/run/nodes.js';
import { taskStateIn } from '../../model/run/run.js';
import { isSuperseded } from '../../model/run/tries.js';
import type { Uses } from '../../model/template/uses.js';
import type { UpstreamValues } from '../../model/template/values.js';
import { getItemOutputs, getUpstream } from '../../store/outputs.js';
import type { Context } from '../context.js';

/** What templates can read of the tasks that they name. An item sees its siblings' items of the same index. */
export async function upstreamValues({ table }: Context, run: RunRecord, reader: string, uses: Uses) {
  const values = await Promise.all(
    uses.tasks.map(async (id): Promise<[string, UpstreamValues]> => {
      const [task] = await getUpstream(table, run, [idSeenBy(run, reader, id)]);
      if (!task || isSuperseded(run, task)) return [id, {}];
      const jobId = task.attempt?.generation === task.tryId.generation ? task.attempt.jobId : undefined;
      const outputs = uses.outputs?.includes(id) ? await getItemOutputs(table, run, task) : undefined;
      return [id, { state: taskStateIn(run, task), jobId, output: task.output, outputs }];
    }),
  );
  return Object.fromEntries(values);
}
