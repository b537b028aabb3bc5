import { databricksRunNow } from '../../lib/index.js';

const WHO = { dag: '{{ dag_id }}', task: '{{ task_id }}', date: '{{ logical_date }}' };

/** A task whose job says which dag, task and date it belongs to. */
export function job({ parameters, ...options } = {}) {
  return databricksRunNow({ job: '1', jobParameters: { ...WHO, ...parameters }, ...options });
}

/** Plans each new job by its parameters. */
export function planJobs(world, plan) {
  world.databricks.plan = (request) => plan(request.job_parameters);
}

/** The vendor's own record of the jobs that it started, oldest first. */
export function ledger(world, where = {}) {
  return world.databricks.jobs
    .map(({ id, state, startedAt, endedAt, request }) => ({ id, state, startedAt, endedAt, ...request.job_parameters }))
    .filter((line) => Object.entries(where).every(([key, value]) => line[key] === value));
}

export const field = (lines, name) => lines.map((line) => line[name]);

export function mostAtOnce(lines) {
  const open = (at) => lines.filter(({ startedAt, endedAt = Infinity }) => startedAt <= at && at < endedAt).length;
  return Math.max(...lines.map(({ startedAt }) => open(startedAt)));
}

export const forever = () => ({ seconds: Infinity });

export function loseEvents(world) {
  world.engine.intercept = (call, forward) => (call.kind === 'event' ? undefined : forward());
}

export function logged(world, message) {
  return world.engine.logs
    .filter(({ line }) => line.startsWith('{'))
    .map(({ line }) => JSON.parse(line))
    .filter((entry) => entry.message === message);
}
