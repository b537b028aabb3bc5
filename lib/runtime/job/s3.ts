import { lasting } from '../../connectors/connector-error.js';
import { findKeys } from '../../connectors/s3/list.js';
import { filledOptionsSchema } from '../../connectors/s3/options.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { onNoAnswer } from '../../model/job/rule.js';
import { notYet } from '../../model/job/sensors.js';
import type { Transition } from '../../model/job/transition.js';
import type { JsonObject } from '../../model/json.js';
import { describeIssues } from '../../model/parsing.js';
import { type JobContext, noAnswer } from './vendors.js';

/** One check of a `waitForS3` task. */
export async function checkS3(
  context: JobContext,
  task: TaskRecord,
  fillOptions: () => Promise<JsonObject>,
): Promise<Transition> {
  try {
    const { data: options, error } = filledOptionsSchema.safeParse(await fillOptions());
    if (!options) throw lasting('InvalidOptions', `With its templates filled in, ${describeIssues(error)}`);
    const output = context.standIns
      ? { keys: [options.key ?? `${options.prefix}stand-in`], truncated: false }
      : await findKeys(options, context.signal);
    if (output.keys.length > 0) return { task: { ...task, state: 'succeeded', output, outage: undefined } };
    const { bucket, key, prefix } = options;
    const message = key === undefined ? `An object under s3://${bucket}/${prefix}` : `The object s3://${bucket}/${key}`;
    return notYet(task, { reason: 'data', message }, task.sensor ?? {}, context.now());
  } catch (error) {
    return onNoAnswer(task, noAnswer(error), context.now());
  }
}
