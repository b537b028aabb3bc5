import { strictKeys } from '../parsing.js';
import { problemWith, splitOptions, type Task, type TaskOptions } from './task.js';

export type NoopOptions<After extends string = never> = Pick<
  TaskOptions<After>,
  'after' | 'when' | 'triggerRule' | 'dependsOnPast' | 'renamedFrom' | 'params' | 'forEach' | 'maxActiveItems'
>;

const schema = strictKeys({});

/** Does nothing, and succeeds. It joins branches, or holds one condition for all the tasks that follow it. */
export function noop<const After extends string = never>(options: NoopOptions<After> = {}): Task<NoInfer<After>> {
  const { common, rest } = splitOptions(options);
  const { error } = schema.safeParse(rest);
  return {
    connector: 'noop',
    kind: { is: 'nothing' },
    ...common,
    options: {},
    sqlFields: [],
    problem: error && problemWith(error),
  };
}
