import * as z from 'zod';
import { runKeySchema } from '../format/inputs.js';
import { strictKeys } from '../parsing.js';
import { type ObjectOrTemplate, objectOrTemplate } from '../template/object-option.js';
import { TRIGGER_DAG, WAIT_FOR_DAG } from './kinds.js';
import { type OtherDag, problemWith, splitOptions, type Task, type TaskOptions } from './task.js';

type Common<After extends string> = Omit<TaskOptions<After>, 'credentials' | 'pool' | 'pollSeconds' | 'ifLost'>;

export interface WaitForDagOptions<After extends string = never> extends Omit<Common<After>, 'wait' | 'cancelOnStop'> {
  /** The id of a dag of the same Relatch. */
  dag: string;
  /**
   * One of its tasks, which must succeed or be skipped.
   * @default the whole run
   */
  task?: string;
  /**
   * The date of its run, such as `{{ ds | add_days(-1) }}`.
   * @default that dag's latest tick at or before this run's logical date; if it has no schedule, that date
   */
  date?: string;
  /**
   * How the task ends once it has waited for `timeoutSeconds`.
   * @default 'fail'
   */
  ifTimedOut?: 'fail' | 'skip';
}

export interface TriggerDagOptions<After extends string = never> extends Common<After> {
  /** The id of another dag of the same Relatch. */
  dag: string;
  /**
   * The date of its run.
   * @default its run of the same day, if both dags run at most once a day; else this run's logical date
   */
  date?: string;
  /**
   * Gives the task a run of its own, beside that date's run and those with other keys.
   * @default this run's own key, if it has one and there is no `date`
   */
  key?: string | number;
  /**
   * What to do if that run began its work before this task's upstream tasks had ended, and so has not seen their data.
   * `rerun` also repeats a run that had succeeded before this task came to it. `join` takes the run as it is.
   * @default 'fail'
   */
  ifSucceeded?: 'fail' | 'rerun' | 'join';
  /**
   * Values for that dag's params, or one template that gives them all.
   * @default its own defaults
   */
  runParams?: ObjectOrTemplate;
}

const id = z.string('give an id, as text').trim().min(1);
const date = z.string().trim().min(1).optional();

export const waitForDagSchema = strictKeys({
  dag: id,
  task: id.optional(),
  date,
  ifTimedOut: z.enum(['fail', 'skip']).optional(),
});

export const triggerDagSchema = strictKeys({
  dag: id,
  date,
  key: runKeySchema.optional(),
  ifSucceeded: z.enum(['fail', 'rerun', 'join']).optional(),
  runParams: objectOrTemplate(z.record(z.string(), z.json(), 'give an object of params')).optional(),
});

function taskFor<After extends string>(
  connector: string,
  schema: z.ZodType<Pick<OtherDag, 'dag' | 'task'>>,
  options: Pick<TaskOptions<After>, 'after'>,
): Task<After> {
  const { common, rest } = splitOptions(options);
  const { data, error } = schema.safeParse(rest);
  const triggers = connector === TRIGGER_DAG;
  return {
    connector,
    kind: { is: 'other_dag', dag: data?.dag ?? '', task: data?.task, triggers },
    ...common,
    settings: triggers ? common.settings : { ...common.settings, wait: true },
    options: JSON.parse(JSON.stringify(data ?? {})),
    sqlFields: [],
    problem: error && problemWith(error),
  };
}

/** Waits until a run of another dag, or one of its tasks, has succeeded. If that has failed, it waits for the mending. */
export function waitForDag<const After extends string = never>(
  options: WaitForDagOptions<After>,
): Task<NoInfer<After>> {
  return taskFor(WAIT_FOR_DAG, waitForDagSchema, options);
}

/** Starts a run of another dag, or joins or continues the one that the date has, and ends as that run does. */
export function triggerDag<const After extends string = never>(
  options: TriggerDagOptions<After>,
): Task<NoInfer<After>> {
  return taskFor(TRIGGER_DAG, triggerDagSchema, options);
}
