import type { Dag, DeploymentSettings } from '../dag/manifest.js';
import {
  type Alert,
  type AlertEvent,
  type Destination,
  type QueuedAlert,
  type TopicAlert,
  USUAL_ALERTS,
} from '../format/alerts.js';
import { capError } from '../job/attempts.js';
import { subjectOf } from './notice.js';

// Who gets an alert.

export interface Audience {
  alertOn: readonly AlertEvent[];
  notify: readonly Destination[];
}

/** A dag that has been removed has the defaults. */
export function audienceOf(settings: DeploymentSettings, dag: Dag | undefined): Audience {
  return { alertOn: dag?.alertOn ?? USUAL_ALERTS, notify: dag?.notify ?? settings.notify ?? [] };
}

/** One alert, as it is stored for each place that it goes to. */
export interface Copies {
  topic?: TopicAlert;
  queued: QueuedAlert[];
}

export const NO_COPIES: Copies = { queued: [] };

export const isPager = ({ kind }: Destination) => kind === 'pagerduty';

export function copiesOf(alert: Alert, { alertOn, notify }: Audience, at: number): Copies {
  // Nothing else would show that an event has got no run.
  if (!alertOn.includes(alert.event) && alert.event !== 'events_held') return NO_COPIES;
  const { id, event, backfill: heldFor } = alert;
  const readers = notify.filter((to) => event !== 'recovered' || !isPager(to));
  return {
    topic: { id, at, subject: subjectOf(alert), message: JSON.stringify(alert, null, 2) },
    queued: readers.map((to) => ({ to, at, heldFor, alert: heldFor ? abridged(alert) : alert })),
  };
}

/** A summary reads thousands of these at once, and quotes little. */
function abridged(alert: Alert): Alert {
  const tasks = alert.tasks.slice(0, 1).map((task) => ({ ...task, error: task.error && capError(task.error, 300) }));
  return { ...alert, tasks };
}
