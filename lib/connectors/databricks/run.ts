import * as z from 'zod';
import { ConnectorError } from '../connector-error.js';
import { int64, listOf } from '../kit/http.js';
import { bodyOf, type DatabricksCall, get, saysMissing } from './api.js';

const MAX_PAGES = 100;
const text = z.string().optional();

/** What a run, each of its tasks and each of its repairs report. `state` is the deprecated form of `status`. */
const progressSchema = z.object({
  state: z.object({ life_cycle_state: text, result_state: text, state_message: text }).optional(),
  status: z.object({ state: text, termination_details: z.object({ code: text, message: text }).optional() }).optional(),
  start_time: z.number().default(0),
  end_time: z.number().default(0),
});

const taskSchema = progressSchema.extend({
  run_id: int64.optional(),
  task_key: z.string(),
  attempt_number: z.number().default(0),
  notebook_task: z.object({}).optional(),
});

const runSchema = progressSchema.extend({
  run_id: int64,
  run_page_url: z
    .url({ protocol: /^https?$/ })
    .optional()
    .catch(undefined),
  tasks: listOf(taskSchema).default([]),
  repair_history: listOf(progressSchema.extend({ type: text, id: int64.optional() })).default([]),
  next_page_token: text,
});

const laterPageSchema = runSchema.pick({ tasks: true, repair_history: true, next_page_token: true });

export type Progress = z.output<typeof progressSchema>;
export type RunTask = z.output<typeof taskSchema>;
export type Run = z.output<typeof runSchema>;

/** Reads a run with all its tasks and repairs, or stops at the page that is `enough`. Nothing if there is no such run. */
export async function readRun(
  call: DatabricksCall,
  id: string,
  enough: (soFar: Run) => boolean = () => false,
): Promise<Run | undefined> {
  const query = { run_id: id, include_history: true };
  const reply = await get(call, 'runs/get', query);
  if (saysMissing(reply, 'Run')) return undefined;
  const run = bodyOf(reply, runSchema);
  for (let pages = 1; run.next_page_token && !enough(run); pages++) {
    if (pages === MAX_PAGES) {
      throw new ConnectorError('ReplyTooLarge', `Databricks run ${id} has over ${MAX_PAGES} pages of tasks.`, {
        persistence: 'final',
      });
    }
    const page = bodyOf(await get(call, 'runs/get', { ...query, page_token: run.next_page_token }), laterPageSchema);
    run.tasks = run.tasks.concat(page.tasks);
    run.repair_history = run.repair_history.concat(page.repair_history);
    run.next_page_token = page.next_page_token;
  }
  return run;
}

/** Databricks lists a task once for each attempt. This keeps the last, in the order in which the tasks ended. */
export function latestTasks(run: Run): RunTask[] {
  const attempts = run.tasks.toSorted((a, b) => a.attempt_number - b.attempt_number || a.start_time - b.start_time);
  return [...new Map(attempts.map((task) => [task.task_key, task])).values()].sort((a, b) => a.end_time - b.end_time);
}

/** The run's repairs, oldest first. */
export function repairsOf(run: Run): (Progress & { id: string })[] {
  return run.repair_history
    .flatMap(({ id, type, ...progress }) => (type === 'REPAIR' && id ? [{ id, ...progress }] : []))
    .sort((a, b) => a.start_time - b.start_time);
}
