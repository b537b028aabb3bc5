import type { TaskRecord } from '../format/task-record.js';
import type { Waiting } from '../format/waiting.js';
import { isOver } from '../run/states.js';

/** What the job rule decides: a record to store, and what follows. With no `wait` or `call`, it is asked again at once. */
export interface Transition {
  task: TaskRecord;
  /** Seconds until the next step, or `poll` for the polling policy's choice. */
  wait?: number | 'poll';
  /** Why it waits. This becomes the record's `waiting`, which the next transition replaces or clears. */
  waiting?: Waiting;
  /** Whoever ends the wait will wake `waiting.queue`, so the task parks for up to this long in place of `wait`. */
  parkSeconds?: number;
  /** A call to the vendor that has an effect, and so may be made only once the record is stored. */
  call?: 'send' | 'cancel' | 'resume';
}

/** Whether the task's execution has nothing more to do: the task has ended, or is handed back to the scheduler. */
export function endsExecution({ task }: Transition): boolean {
  return isOver(task.state) || !task.launch;
}

/** Whether the step is over once this transition is stored. */
export function endsStep(transition: Transition): boolean {
  return endsExecution(transition) || transition.wait !== undefined;
}
