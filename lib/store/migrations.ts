import * as z from 'zod';
import { alertSchema } from '../model/format/alerts.js';
import { alertWithoutData } from '../model/redaction.js';

// How a record of an earlier format is read. Nothing is rewritten for its own sake: an item gets the present format
// with its next write.

/** The format that this release writes. */
export const FORMAT_VERSION = 3;

type Fields = Record<string, unknown>;

/** `kind` is the part of the item's partition key before any `#`. */
type Migration = (record: Fields, kind: string) => Fields;

/** Each takes a record from the format of its number to the next. */
const MIGRATIONS: Record<number, Migration> = {
  // Format 2 added kinds of items and optional fields. It marked most of its items as of format 1.
  1: (record) => record,
  2: toFormat3,
};

export function migrate(record: Fields, partitionKey: string, version: number): Fields {
  const [kind = ''] = partitionKey.split('#');
  let migrated = record;
  for (let from = version; from < FORMAT_VERSION; from++) migrated = MIGRATIONS[from]?.(migrated, kind) ?? migrated;
  return migrated;
}

/** Changes a nested record, if it is there. */
function within(value: unknown, change: (fields: Fields) => Fields): unknown {
  const fields = z.record(z.string(), z.unknown()).safeParse(value).data;
  return fields ? change(fields) : value;
}

/** A run was its date, so that date is its id. */
const withRunId = (fields: Fields): Fields => ({ ...fields, runId: fields.logicalDate });
const byRunId = ({ logicalDate, ...fields }: Fields): Fields =>
  logicalDate === undefined ? fields : { ...fields, runId: logicalDate };

const NAMES_IN_FORMAT_3: Record<string, string> = {
  blocked: 'resourceBusy',
  freedPlace: 'poolSlotFreed',
  holdsTurn: 'holdsLock',
  line: 'queue',
  looseCancels: 'requestsInFlight',
  notBefore: 'retryAt',
  place: 'poolSlot',
  rerunAt: 'rerunGeneration',
  taskRerunAt: 'taskRerunGenerations',
  trouble: 'outage',
  turn: 'resourceLock',
  watch: 'sensor',
};

/** It renames no nested field, because those may be a user's. */
function withFormat3Names(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [NAMES_IN_FORMAT_3[name] ?? name, value]));
}

function toFormat3(record: Fields, kind: string): Fields {
  switch (kind) {
    case 'runs':
      return runInFormat3(record);
    case 'tasks':
      return taskInFormat3(record);
    case 'alerts':
      return typeof record.message === 'string'
        ? { ...record, message: JSON.stringify(alertInFormat3(JSON.parse(record.message))) }
        : { ...record, alert: within(record.alert, alertInFormat3) };
    case 'queue':
    case 'turn':
    case 'pool':
    case 'waiters':
      return withFormat3Names(byRunId(record));
    default:
      return record;
  }
}

/** The counts of restarts and takeovers belonged to executions that held the graph. */
function runInFormat3({ restarts, takeovers, ...run }: Fields): Fields {
  return {
    ...withFormat3Names(withRunId(run)),
    start: within(run.start, (start) => ({ ...start, origin: within(start.origin, byRunId) })),
    execution: within(run.execution, ({ outdated, ...execution }) => execution),
  };
}

/** Format 1 had only one kind of alert, and did not name it. Both formats let an error quote users' rows. */
function alertInFormat3(alert: Fields): Fields {
  return alertWithoutData(alertSchema.parse({ event: 'run_failed', ...withRunId(alert) }));
}

const fieldsOf = (value: unknown): Fields => Object(value);

/** It has no `launch`, so the next advance gives an open task an execution, which rejoins its job. */
function taskInFormat3({ pastGate, generation, startId, round, owner, ...task }: Fields): Fields {
  const isOpen = task.state === 'pending' || task.state === 'running';
  const { noticedAt, endedAt } = fieldsOf(task.attempt);
  const { reason, until } = fieldsOf(task.waiting);
  // An added task waited for a removed task's job after passing its gate. Now it is not ready until that job has ended.
  const isBehindRetired = reason === 'old_job' && until === undefined;
  return {
    ...withFormat3Names(byRunId(task)),
    // Any other owner was the execution that held the graph.
    tryId: { generation, startId, retryNumber: round, stopId: /^stop#(.+)/.exec(String(owner))?.[1] },
    ready: isBehindRetired ? undefined : pastGate,
    conditionMet: pastGate,
    // A wait for upstream tasks is now read from the graph.
    waiting: reason === 'upstream' ? undefined : within(task.waiting, withFormat3Names),
    requestsInFlight: z.array(z.looseObject({})).optional().parse(task.looseCancels)?.map(withFormat3Names),
    // Without a time, a task that ended long ago would be given that of its next write.
    endedAt: isOpen ? undefined : (noticedAt ?? endedAt ?? 0),
    intent: within(task.intent, handleInFormat3),
    attempt: within(task.attempt, handleInFormat3),
  };
}

function handleInFormat3(handle: Fields): Fields {
  if (handle.connector !== 'trigger-dag') return withFormat3Names(handle);
  const request = within(handle.request, (old) => ({ ...withRunId(old), origin: within(old.origin, byRunId) }));
  return { ...withFormat3Names(handle), request };
}
