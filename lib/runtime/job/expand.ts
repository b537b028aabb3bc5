import { groupOf } from '../../model/dag/ids.js';
import type { MappingSpec } from '../../model/dag/manifest.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { whyUnmet } from '../../model/template/condition.js';
import { fillForEach } from '../../model/template/list.js';
import { putList } from '../../store/lists.js';
import { failIfUnfillable, type TaskInRun, templateValues } from './templates.js';
import { readVars } from './vars.js';
import type { JobContext } from './vendors.js';

/**
 * Gives the leader of a mapping its list, and hands it back to the scheduler. The job function does this because it has
 * the vars. The write of that record fixes the list: of two steps that expand it, only one can make that write.
 */
export function expandList(context: JobContext, given: TaskInRun, mapping: MappingSpec): Promise<TaskRecord> {
  const { spec, task } = given;
  return failIfUnfillable(task, async () => {
    const values = {
      ...(await templateValues(context, given, mapping.uses)),
      group: groupOf(spec.mapping ?? spec.id),
      vars: await readVars(context, mapping.uses.vars),
    };
    const skippedBecause = whyUnmet(mapping.conditions, values);
    if (skippedBecause !== undefined) return { ...task, state: 'skipped', skippedBecause };
    const list = await putList(context.table, fillForEach(mapping.list, values), task.tryId.generation);
    return { ...task, launch: undefined, items: { extent: 0, ...task.items, list } };
  });
}
