import { BEGINNING } from './history.js';

// Which of a task's jobs still count, and what their vendors say of them.

export const newest = (...moments) => moments.reduce((a, b) => (b?.index > a.index ? b : a), BEGINNING);

/** The last moment at which a person chose to leave the task's jobs behind, running or not. */
export function lastAbandon(task, moment) {
  return newest(task.lastMark(moment), task.may('durable', false) ? task.startAt(moment) : undefined);
}

/** The last moment since which the task's earlier jobs count for nothing. */
export const lastReset = (task, moment) => newest(task.lastRerun(moment), lastAbandon(task, moment));

/** What its vendor could say of a job at this time: `running`, `succeeded`, `failed` or `cancelled`, and `lost`. */
export function statesOf(job, time) {
  const lost = job.forgottenAt <= time ? ['lost'] : [];
  const covered = job.coveredAt <= time && job.state !== 'succeeded' ? ['succeeded'] : [];
  return [job.endedAt <= time ? job.state : 'running', ...lost, ...covered];
}
