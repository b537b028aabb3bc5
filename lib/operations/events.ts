import type { DeployedStack } from '../client/deployed-stack.js';
import { type ErrorInfo, Refusal } from '../model/errors.js';
import { type EventCall, type EventOutcome, eventCall, eventOutcomeSchema } from '../model/format/events.js';
import type { JsonObject } from '../model/json.js';
import { formatInstant } from '../model/time/time.js';
import { listKeptEvents, readBody } from '../store/events.js';
import type { Table } from '../store/table.js';

// What people do with events. They go through the same function as a rule's do.

export interface KeptEventsPage {
  events: { id: string; at: string; error: ErrorInfo; event: JsonObject }[];
  /** The `after` of the next page; null on the last. */
  next: string | null;
}

export async function readKeptEvents(table: Table, dag: string, limit: number, after = ''): Promise<KeptEventsPage> {
  const kept = await listKeptEvents(table, dag, { from: `${after} `, limit: limit + 1 });
  const events = await Promise.all(
    kept.slice(0, limit).map(async (each) => ({
      id: each.id,
      at: formatInstant(each.at),
      error: each.error,
      event: await readBody(table, each),
    })),
  );
  return { events, next: kept.length > limit ? (events.at(-1)?.id ?? null) : null };
}

export async function askEventsFunction(stack: DeployedStack, call: EventCall): Promise<EventOutcome> {
  if ((await stack.describe()).dags.every(({ startOn }) => !startOn)) {
    throw new Refusal('InvalidInput', `Dag "${call.dag}" has no startOn, so no event starts it.`);
  }
  return eventOutcomeSchema.parse(await stack.aws.invoke('events', call));
}

/** `given` may also be a message from the dead-letter queue, which wraps its event. */
export async function giveEvent(stack: DeployedStack, dag: string, given: JsonObject, by?: string) {
  const { startOn = [] } = await stack.findDag(dag);
  const wrapped = eventCall.safeParse(given).data;
  const event = wrapped?.op === 'deliver' ? wrapped.event : given;
  const { runId, isNew } = await askEventsFunction(stack, { op: 'give', dag, event, by });
  if (runId !== null) return { dag, runId, isNew };
  const wanted = startOn.map(({ kind, bucket = 'BUCKET', prefix = '', suffix = '' }) =>
    kind === 's3'
      ? `an upload such as ${JSON.stringify({ bucket, key: `${prefix}NAME${suffix}` })}`
      : 'an event that fits its pattern, with fields such as "source", "detail-type" and "detail"',
  );
  const hint = 'Records' in event ? ' It is a notification of S3 itself, and not as EventBridge delivers it.' : '';
  throw new Refusal(
    'InvalidInput',
    `The event matches nothing in the startOn of dag "${dag}", so it would start no run.${hint} ` +
      `Give ${[...new Set(wanted)].join(', or ')}.`,
  );
}
