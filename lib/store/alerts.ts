import type { Copies } from '../model/alerts/routing.js';
import { destinationName } from '../model/dag/alerting.js';
import {
  type AlertEvent,
  type Delivery,
  type Destination,
  deliverySchema,
  type QueuedAlert,
  queuedAlertSchema,
  type TopicAlert,
  topicAlertSchema,
} from '../model/format/alerts.js';
import { type Change, type Key, put } from './changes.js';
import { ignoreConflict } from './conflicts.js';
import type { Stored, Table } from './table.js';

// An alert is stored by the write that causes it, once for each place that it goes to, and removed once it is there.

const TOPIC = 'alerts';
const topicKey = (id: string) => ({ pk: TOPIC, sk: id });

export function putAlert(alert: TopicAlert): Change {
  return put(topicKey(alert.id), alert, undefined);
}

export function removeAlert(alert: TopicAlert): Change {
  return { kind: 'remove', key: topicKey(alert.id) };
}

export function getAlert(table: Table, id: string): Promise<TopicAlert | undefined> {
  return table.get(topicAlertSchema, topicKey(id));
}

export function listAlerts(table: Table): Promise<TopicAlert[]> {
  return table.list(topicAlertSchema, TOPIC, { limit: 200 });
}

type BackfillKey = NonNullable<QueuedAlert['heldFor']>;

const partitionOf = (to: Destination) => `alerts#${destinationName(to)}`;
const groupOf = (heldFor?: BackfillKey) => (heldFor ? `held#${heldFor.dag}#${heldFor.id}` : 'due');

/** The order within a millisecond. A recovery must be last, since PagerDuty drops a resolve that precedes its trigger. */
const RANK: Record<AlertEvent, number> = {
  retry: 0,
  task_failed: 1,
  late: 2,
  events_held: 2,
  run_failed: 3,
  recovered: 4,
};

/** Oldest first. */
function queuedKey({ to, at, heldFor, alert }: QueuedAlert): Key {
  const order = [new Date(at).toISOString(), RANK[alert.event], alert.id];
  return { pk: partitionOf(to), sk: [groupOf(heldFor), ...order].join('#') };
}

export function putCopies({ topic, queued }: Copies): Change[] {
  return [...(topic ? [putAlert(topic)] : []), ...queued.map((each) => put(queuedKey(each), each, undefined))];
}

/** The alerts that are to be posted or, with `heldFor`, to be summed up. */
export function listQueuedAlerts(table: Table, to: Destination, limit: number, heldFor?: BackfillKey) {
  const group = groupOf(heldFor);
  return table.list(queuedAlertSchema, partitionOf(to), { from: `${group}#`, to: `${group}$`, limit });
}

/** It reads one alert of each. */
export async function listBackfillsWithAlerts(table: Table, to: Destination): Promise<BackfillKey[]> {
  const found: BackfillKey[] = [];
  for (let from = 'held#'; ; ) {
    const [first] = await table.list(queuedAlertSchema, partitionOf(to), { from, to: 'held$', limit: 1 });
    if (!first?.heldFor) return found;
    found.push(first.heldFor);
    from = `${groupOf(first.heldFor)}$`;
  }
}

const ITEMS_PER_WRITE = 100;

export async function removeQueuedAlerts(table: Table, alerts: readonly QueuedAlert[]): Promise<void> {
  for (let from = 0; from < alerts.length; from += ITEMS_PER_WRITE) {
    const some = alerts.slice(from, from + ITEMS_PER_WRITE);
    await table.commit(some.map((each) => ({ kind: 'remove', key: queuedKey(each) }))).catch(ignoreConflict);
  }
}

export type StoredDelivery = Stored<Delivery>;

const deliveryKey = (to: Destination) => ({ pk: 'deliveries', sk: destinationName(to) });

export function getDelivery(table: Table, to: Destination): Promise<StoredDelivery | undefined> {
  return table.get(deliverySchema, deliveryKey(to));
}

export async function saveDelivery(table: Table, to: Destination, delivery: Delivery, before?: StoredDelivery) {
  return { ...delivery, rev: await table.commit([put(deliveryKey(to), delivery, before)]) };
}
