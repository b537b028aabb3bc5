import { Refusal } from '../errors.js';
import type { TaskKind, TaskSettings } from './task.js';

/** The connector name that is stored with the runs that `triggerDag` starts, which are its jobs. */
export const TRIGGER_DAG = 'trigger-dag';
export const WAIT_FOR_DAG = 'wait-for-dag';

interface Kinded {
  id: string;
  kind: TaskKind;
  settings: TaskSettings;
  mapping?: string;
}

/** The tasks whose records this kind of task reads. */
export function tasksReadBy(kind: TaskKind): string[] {
  return kind.is === 'watch' ? [kind.jobOf] : [];
}

/** A task's settings as its kind leaves them. Refuses a task that could never end. */
export function settingsForKind({ kind, settings, mapping }: Kinded, tasks: readonly Kinded[]): TaskSettings {
  if (kind.is === 'job') return settings;
  const placeless = { ...settings, pool: undefined };
  if (kind.is === 'sensor') return { ...placeless, wait: true };
  if (kind.is !== 'watch') return placeless;
  const starter = tasks.find(({ id }) => id === kind.jobOf);
  const startsJob = starter?.kind.is === 'job' || (starter?.kind.is === 'other_dag' && starter.kind.triggers);
  if (!starter || !startsJob || starter.settings.wait) {
    throw new Refusal('InvalidDag', `It waits for the job of "${kind.jobOf}", so give that task \`wait: false\`.`);
  }
  if (starter.mapping !== mapping) {
    throw new Refusal(
      'InvalidDag',
      `It waits for the job of "${kind.jobOf}", so put both tasks in one group with the forEach.`,
    );
  }
  // A starter that is not durable has a new job for each start, and an earlier job's success says nothing of that one.
  return { ...placeless, durable: settings.durable && starter.settings.durable };
}

/** Whether a connector's jobs are the user's own code, whose lines Relatch can show. */
export function hasLog(connector = ''): boolean {
  return /^(run-(code|python|python-lambda|shell|container)|dbt-core|ecs)$/.test(connector);
}
