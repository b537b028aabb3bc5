import { useEffect, useState } from 'preact/hooks';
import { type ErrorInfo, errorInfo } from '../../../model/errors.js';
import type { StartPlan, TaskPlan } from '../../../model/format/plans.js';
import { Names, Problem, Warning } from '../parts.js';

/**
 * What an action will do, as Relatch gives it. It is read once, so that it cannot change under the user's eyes, and
 * again only when the action has been refused because it no longer holds.
 */
export function usePlan<Plan>(read: () => Promise<Plan>, first?: Plan) {
  const [{ plan, error }, setReading] = useState<{ plan?: Plan; error?: ErrorInfo }>({ plan: first });
  const reread = () =>
    read().then(
      (plan) => setReading({ plan }),
      (error) => setReading({ error: errorInfo(error) }),
    );
  useEffect(() => void (first || reread()), []);

  async function carryOut(act: (plan: Plan) => Promise<unknown>): Promise<unknown> {
    if (!plan) return 'stay';
    try {
      return await act(plan);
    } catch (error) {
      if (errorInfo(error).name === 'PlanChanged') await reread();
      throw error;
    }
  }
  const waiting = error ? <Problem role="alert" error={error} /> : !plan && <p class="empty">Loading…</p>;
  return { plan, waiting, carryOut };
}

/** What is said of each part of a plan. The others are only counted. One that is `skip` may also be kept back by a failure. */
const HEADINGS: [TaskPlan, string][] = [
  ['start', 'These tasks start a new job:'],
  ['replace', 'These wait for their old job to end, and then start a new one:'],
  ['start_if', 'These start a job only if their condition or trigger rule is met:'],
  ['rejoin', 'These go back to the job that they have, and start another only if it has failed:'],
  ['no_job', 'These run, but start no job of their own:'],
];

function tasksThat({ tasks }: Pick<StartPlan, 'tasks'>, ...plans: TaskPlan[]): string[] {
  return Object.entries(tasks).flatMap(([id, plan]) => (plans.includes(plan) ? [id] : []));
}

export function doesAnything(plan: Pick<StartPlan, 'tasks'>): boolean {
  return tasksThat(plan, ...HEADINGS.map(([part]) => part)).length > 0;
}

export function PlannedTasks({ plan }: { plan: Pick<StartPlan, 'tasks' | 'warnings'> }) {
  const [kept, skipped] = [tasksThat(plan, 'keep').length, tasksThat(plan, 'skip').length];
  const rest = [kept > 0 && `${kept} kept as succeeded`, skipped > 0 && `${skipped} not run`].filter(Boolean);
  return (
    <>
      {plan.warnings.map((warning) => (
        <Warning key={warning}>{warning}</Warning>
      ))}
      {HEADINGS.map(([part, heading]) => (
        <Names key={part} heading={heading} names={tasksThat(plan, part)} />
      ))}
      {!doesAnything(plan) && <p>No task has anything left to do.</p>}
      {rest.length > 0 && <small>Other tasks: {rest.join(', ')}.</small>}
    </>
  );
}
