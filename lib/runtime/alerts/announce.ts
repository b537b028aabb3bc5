import type { Copies } from '../../model/alerts/routing.js';
import { forEach } from '../../model/each.js';
import { alertSchema, type Destination, type TopicAlert } from '../../model/format/alerts.js';
import { getAlert, removeAlert } from '../../store/alerts.js';
import { ignoreConflict } from '../../store/conflicts.js';
import type { ControlContext } from '../context.js';
import { audienceFor } from './raise.js';

// Sets stored alerts on their way. The sweeper does it too, so here a failure only costs time.

export async function sendAlert(context: ControlContext, alert: TopicAlert): Promise<void> {
  await context.publish(alert);
  await context.table.commit([removeAlert(alert)]).catch(ignoreConflict);
}

async function send(context: ControlContext, topic: TopicAlert | undefined, to: readonly Destination[]): Promise<void> {
  const chores = to.map((destination) => () => context.askToDeliver(destination));
  if (topic) chores.push(() => sendAlert(context, topic));
  await forEach(chores, (chore) => chore());
}

function leaveToSweeper({ report }: ControlContext): (error: unknown) => void {
  return (error) => report.warn('Alert left for the sweeper', { error });
}

export function announce(context: ControlContext, { topic, queued }: Copies): Promise<void> {
  const to = queued.filter(({ heldFor }) => !heldFor).map(({ to }) => to);
  return send(context, topic, to).catch(leaveToSweeper(context));
}

/** For an alert that a task's step has stored. */
export function announceStored(context: ControlContext, id: string): Promise<void> {
  return getAlert(context.table, id)
    .then((topic) => {
      if (!topic) return undefined;
      const { dag, backfill } = alertSchema.parse(JSON.parse(topic.message));
      return send(context, topic, backfill ? [] : audienceFor(context, dag).notify);
    })
    .catch(leaveToSweeper(context));
}
