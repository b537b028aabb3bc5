import type { ErrorInfo } from './errors.js';
import type { Alert } from './format/alerts.js';
import type { TaskRecord } from './format/task-record.js';
import type { Json } from './json.js';

// Users' data stays in the table, where `relatch show` and the page read it. Alerts, logs and executions have more
// readers, so they get no output, and an error only up to where it begins to quote data.

/** Each ends where data begins. They also fit the errors that earlier releases have stored. */
const LEADS_TO_DATA = [
  // The rows of a check or a sensor.
  /\bquery (?:\S+ )?returned .*?(?=:\s\{)/i,
  // Snowflake, of a cell that it cannot convert or store.
  /\b(?:(?:Numeric|Boolean) value|Date|Time|Timestamp|String|Can't parse)(?= ')/,
  /\bcast variant value\b|\bRow Values\b|\bError parsing JSON\b/,
  // Postgres, of a value that it cannot convert, and of the rows behind any error.
  /\bSQLSTATE 22\w{3}(?=: )|(?=\nDetail: )/,
  // The launcher, of a program's last lines.
  /\bIts output ends(?=:\n)/,
  // A template, of the value that it read from an output.
  /(?:\.outputs?|\{\{\s*(?:item|event))\b.*?\}\} (?:comes to|applies not to|compares(?: [\w.-]+ with)?)(?= ["[{])/,
];

const CUT = ' … (the rest quotes data: read it in relatch show, or on the page, before you go on)';

/** A shorter value would be found in any message. */
const SHORTEST_VALUE = 3;
/** A message may quote only the beginning of a long value. */
const BEGINNING_LENGTH = 30;

/** Where the value first stands in the text, other than inside a word; or -1. Vendors often change its case. */
function indexOfValue(text: string, value: string): number {
  const literal = value.replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  const end = value.length < BEGINNING_LENGTH ? '(?![a-z0-9])' : '';
  return text.search(new RegExp(`(?<![a-z0-9])${literal}${end}`, 'i'));
}

function errorWithoutData(error: ErrorInfo, quotedValues: readonly string[] = []): ErrorInfo {
  const { message } = error;
  const starts = [
    ...LEADS_TO_DATA.map((lead) => lead.exec(message)).map((found) => (found ? found.index + found[0].length : -1)),
    ...quotedValues.map((value) => indexOfValue(message, value)),
  ].filter((index) => index >= 0);
  return starts.length === 0 ? error : { ...error, message: message.slice(0, Math.min(...starts)) + CUT };
}

/** The messages that may leave the table with the task. */
export function errorMessagesOf({ error, attempt, outage, resourceBusy }: TaskRecord): string {
  return [error, attempt?.error, attempt?.repairRefused, outage?.error, resourceBusy?.error]
    .flatMap((each) => each?.message ?? [])
    .join('\n');
}

function valuesIn(json: Json): string[] {
  if (typeof json === 'object') return Object.values(json ?? {}).flatMap(valuesIn);
  if (typeof json === 'boolean') return [];
  const text = String(json).trim();
  const forms = [text, JSON.stringify(text).slice(1, -1), text.replaceAll("'", "''")];
  return text.length < SHORTEST_VALUE ? [] : forms.map((form) => form.slice(0, BEGINNING_LENGTH));
}

/** Those of the values that the task was handed which its errors quote. Its own names are in every alert anyway. */
export function valuesQuotedBy(task: TaskRecord, handed: Json): string[] {
  const messages = errorMessagesOf(task);
  const ownNames = [task.dag, task.task, task.runId, task.attempt?.jobId?.slice(0, BEGINNING_LENGTH)];
  return [...new Set(valuesIn(handed))].filter(
    (value) => !ownNames.includes(value) && indexOfValue(messages, value) >= 0,
  );
}

/** The task as alerts, logs and executions may see it. */
export function taskWithoutData(task: TaskRecord): TaskRecord {
  const { error, attempt, outage, resourceBusy } = task;
  const cut = (whole: ErrorInfo) => errorWithoutData(whole, task.quotedValues);
  return {
    ...task,
    output: undefined,
    item: undefined,
    skippedBecause: undefined,
    waiting: undefined,
    error: error && cut(error),
    attempt: attempt && {
      ...attempt,
      error: attempt.error && cut(attempt.error),
      repairRefused: attempt.repairRefused && cut(attempt.repairRefused),
    },
    earlier: task.earlier.map((past) => ({ ...past, error: undefined })),
    outage: outage && { ...outage, error: cut(outage.error) },
    resourceBusy: resourceBusy && { ...resourceBusy, error: cut(resourceBusy.error) },
  };
}

/** For an alert that an earlier release stored, which may quote rows. */
export function alertWithoutData(alert: Alert): Alert {
  return {
    ...alert,
    tasks: alert.tasks.map((task) => ({ ...task, error: task.error && errorWithoutData(task.error) })),
  };
}
