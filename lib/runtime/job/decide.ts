import type { RunRecord } from '../../model/format/run-record.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { nextAction } from '../../model/job/rule.js';
import type { Transition } from '../../model/job/transition.js';
import { waiterOf } from '../../model/job/wait-queues.js';
import { joinQueue } from '../waiting/queues.js';
import { askStatus } from './follow.js';
import { settleIntent } from './intents.js';
import type { JobContext } from './vendors.js';

/** Gives a task's next transition. It may read the table and ask the vendor, but starts and stops no job. */
export async function decide(
  context: JobContext,
  run: RunRecord,
  task: TaskRecord,
  launchedAt: number,
): Promise<Transition> {
  const next = nextAction(task, context.now());
  switch (next.do) {
    case 'store':
      return next.transition;
    case 'settle':
      return settleIntent(context, task, next.intent);
    case 'ask': {
      // The job may end just after the vendor has answered. Its webhook must then find the task in the queue.
      const waiter = waiterOf({ ...task, waiting: undefined });
      if (waiter) await joinQueue(context.table, waiter);
      return askStatus(context, task, next.job);
    }
    case 'begin': {
      // Loaded only here, because a poll needs neither templates nor timetables.
      const { beginAttempt } = await import('./begin.js');
      return beginAttempt(context, run, task, launchedAt);
    }
  }
}
