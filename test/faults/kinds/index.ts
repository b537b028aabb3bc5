import { VENDORS } from '../vendors/index.js';
import { job } from './job.js';
import { noop } from './noop.js';
import { waitForPostgres, waitForS3, waitForSql } from './sensors.js';
import { triggerDag } from './trigger-dag.js';
import { waitForDag } from './wait-for-dag.js';
import { waitForJob } from './wait-for-job.js';

/**
 * The kinds of task that do not simply run a job at a vendor. A new one is a file here and a line in this list. Each has:
 *
 * - `make(options)`: the real task. A kind that looks at a vendor is made by that vendor instead.
 * - `ends(task, moment, { isOpen, isRetired })`: for the judge, `{ states }` in which it may end at that moment, beside
 *   what its upstream tasks and its condition say. With `isBound: true` those no longer count.
 * - `endsWhenStopped(task, moment)`: optional. The same for a run that is stopping, where the default is `cancelled`.
 * - `isFree(job)`, `isTimeUp(task, moment)`: optional. Whether a job spends no retry, and whether it may be cancelled.
 * - `addTo(tasks, choices)`: optional. Gives a random dag's tasks, now and then with one of this kind among them.
 */
export const KINDS = { waitForJob, waitForSql, waitForPostgres, waitForS3, noop, waitForDag, triggerDag };

export const kindOf = (name) => KINDS[name] ?? job;

/** A task as plain data, which is all that the judge reads: `TASKS.snowflake({ retries: 1 })`. */
export const TASKS = Object.fromEntries(
  [...VENDORS.flatMap(({ tasks }) => Object.keys(tasks)), ...Object.keys(KINDS)].map((kind) => [
    kind,
    (options = {}) => ({ kind, ...options }),
  ]),
);
