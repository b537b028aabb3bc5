import { airbyteSync, databricksRunNow, snowflakeSql } from '../../lib/index.js';
import type { JobPlan } from '../../lib/testing/kit/stand-in.js';
import { logNormal } from '../model/polling-simulation.js';
import { type Random, seededRandom } from '../support/random.js';

/** How a task's `nth` job goes, counting from 0. */
export type Behaviour = (random: Random, nth: number) => JobPlan;

export const lasting =
  (median: number): Behaviour =>
  (random) => ({ seconds: logNormal(random, median) });

const TASKS = {
  airbyte: (number, settings) =>
    airbyteSync({ connectionId: `7c1d6c2e-5b1a-4f0e-9d55-${String(number).padStart(12, '0')}`, ...settings }),
  snowflake: (number, settings) => snowflakeSql({ sql: `CALL build_${number}('{{ ds }}')`, ...settings }),
  databricks: (number, settings) =>
    databricksRunNow({ job: String(number), jobParameters: { day: '{{ ds }}' }, ...settings }),
};

export type Vendor = keyof typeof TASKS;
export const VENDORS = Object.keys(TASKS) as Vendor[];

/**
 * Makes tasks, and tells the stand-ins how their jobs go. Each request carries its task's number, and each task has
 * random numbers of its own, so a seed gives the same durations however the jobs are polled.
 */
export class Workload {
  readonly #nextPlans: (() => JobPlan)[] = [];

  constructor(private readonly seed: number) {}

  task(vendor: Vendor, behaviour: Behaviour, settings = {}) {
    const random = seededRandom(Math.imul(this.seed, 0x9e3779b1) ^ Math.imul(this.#nextPlans.length + 1, 0x85ebca6b));
    let nth = 0;
    const number = this.#nextPlans.push(() => behaviour(random, nth++));
    return TASKS[vendor](number, settings);
  }

  /** Tasks that run one after another, taking the vendors in turn. Each id begins with its vendor's name. */
  chain(length: number, behaviour: Behaviour, settings = {}) {
    const ids = Array.from({ length }, (_, index) => `${VENDORS[index % VENDORS.length]}_${index}`);
    const task = (id, index) =>
      this.task(vendorOf(id), behaviour, { ...settings, after: index > 0 ? [ids[index - 1]] : [] });
    return Object.fromEntries(ids.map((id, index) => [id, task(id, index)]));
  }

  readonly plans = {
    airbyte: ({ connectionId }) => this.#plan(connectionId.slice(-12)),
    snowflake: ({ statement }) => this.#plan(/build_(\d+)/.exec(statement)[1]),
    databricks: ({ job_id }) => this.#plan(job_id),
  };

  #plan(number: string | number): JobPlan {
    return this.#nextPlans[Number(number) - 1]();
  }
}

export function vendorOf(taskId: string): Vendor {
  return taskId.split('_')[0] as Vendor;
}
