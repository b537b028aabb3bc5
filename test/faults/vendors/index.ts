import { airbyte } from './airbyte.js';
import { code } from './code.js';
import { databricks } from './databricks.js';
import { dbt } from './dbt.js';
import { ecs } from './ecs.js';
import { fivetran } from './fivetran.js';
import { glue } from './glue.js';
import { postgres } from './postgres.js';
import { programs } from './programs.js';
import { s3 } from './s3.js';
import { slack } from './slack.js';
import { snowflake } from './snowflake.js';
import { stepFunction } from './step-function.js';

/**
 * The vendors of the crash points and the soak. A line here puts one in the ledger, before the judge and into the
 * random dags; a line in `scenarios.ts` gives it crash points. Each has:
 *
 * - `name`: its key in `rig.vendors`, and the name of its secret.
 * - `tasks`: its kinds of task. `make(options, tag, account)` gives the real task, and should put `tag` anywhere in its
 *   request. `random(choices)` gives options for the soak. `weight` (1) is how often the soak picks it.
 * - `start(options)`: starts its stand-in, given `now`, `plan` and its behaviour. A vendor that the engine runs has none.
 * - `behaviour(choices)`: optional. How its stand-in behaves in one schedule of the soak.
 *
 * Where the default does not fit:
 *
 * - `jobs(standIn, engine)`: its jobs as `{id, state, endedAt, request}`, if they are not the stand-in's `jobs`. One with
 *   no `id` has a `plan` to tell it by, and gets its attempt's key.
 * - `lines(standIn, engine, journal, secret)`: its whole lines of the ledger, if its jobs begin apart from the calls to it.
 * - `serves(call)`: whether an AWS call of the job function or the runner is meant for it. It then has no secret and one account.
 * - `answer(standIn, call, clock)`: answers such a call, if the engine does not.
 * - `play(standIn, attempt, clock)`: stands in for the processes that the engine would start.
 * - `addToStack(stack)`: adds what its tasks refer to.
 * - `isRequestOf(request, task)`: for a request that cannot carry a tag, whether it is what the task describes.
 * - `cannotCancel`: whether its jobs go on after a stop or a timeout.
 * - `coveredAt(job, standIn)`: from when the vendor can no longer tell the job's end from a later job's success.
 * - `forgets`: whether its stand-in's `forget` should be used.
 */
export const VENDORS = [
  airbyte,
  snowflake,
  databricks,
  dbt,
  fivetran,
  stepFunction,
  ecs,
  glue,
  code,
  programs,
  s3,
  postgres,
  slack,
];

export const vendorOf = (kind) => VENDORS.find(({ tasks }) => Object.hasOwn(tasks, kind));
