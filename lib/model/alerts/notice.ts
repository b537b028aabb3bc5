import type { ErrorInfo } from '../errors.js';
import type { Alert } from '../format/alerts.js';
import { commandFor } from '../remedies.js';

// An alert in words, which each destination puts into its own format.

export interface Notice {
  /** The Relatch that sends it. */
  source: string;
  /** What it is about. A notice that `resolves` ends those before it with the same key. */
  key: string;
  resolves: boolean;
  /** One line, made only of Relatch's words, ids and dates. */
  subject: string;
  /** What failed and why. These quote vendors, so they must be shown as plain text. */
  details: string[];
  links: { label: string; url: string }[];
  /** What to do next. */
  advice: { label: string; command: string };
}

/** SNS refuses a subject of 100 characters. */
const SUBJECT_LENGTH = 99;

export function subjectOf(alert: Alert): string {
  return clipped(headline(alert), SUBJECT_LENGTH);
}

function headline({ event, dag, runId, state, tasks }: Alert): string {
  const task = `${dag}.${tasks[0]?.task}`;
  const what = {
    run_failed: `${dag} ${state}`,
    task_failed: `${task} failed`,
    retry: `${task} will retry`,
    late: `${dag} is late`,
    recovered: `${dag} recovered`,
    events_held: `${dag} has events that wait`,
  }[event];
  return `Relatch: ${what} for ${runId}`;
}

/** At most `length` UTF-16 units, with no half of a surrogate pair. */
export function clipped(text: string, length: number): string {
  const cut = text.length > length ? `${text.slice(0, length - 3)}...` : text;
  return cut.replaceAll(/\p{Surrogate}/gu, '?');
}

export function errorText({ name, message }: ErrorInfo): string {
  return `${name}: ${message}`;
}

export function taskText({ task, jobId, error }: Alert['tasks'][number]): string {
  return `Task ${task}${jobId ? ` (job ${jobId})` : ''}${error ? `: ${errorText(error)}` : ' is running.'}`;
}

/** A job's address comes from its vendor, so anything but a web address is left out. */
export function jobLinks(tasks: Alert['tasks']): Notice['links'] {
  return tasks.flatMap(({ task, url }) =>
    url && /^https?:\/\//i.test(url) && URL.canParse(url) ? [{ label: `Job of ${task}`, url: new URL(url).href }] : [],
  );
}

export function pageLinks(url: string | undefined): Notice['links'] {
  return url ? [{ label: 'Open in Relatch', url }] : [];
}

function opening({ event, state, dueAt, retry }: Alert): string[] {
  if (retry) return [`Retry ${retry.number} of ${retry.of} is due at ${retry.at}.`];
  if (event === 'recovered') return ['The run had failed, and has now succeeded.'];
  if (event !== 'late') return [];
  const standing = state === null ? 'was never started' : `is still ${state === 'pending' ? 'queued' : state}`;
  return [`The run should have ended by ${dueAt}, and ${standing}.`];
}

function adviceLabel({ event, state, error }: Alert): string {
  if (event === 'events_held') return error?.name === 'EventLoop' ? 'Once that is mended' : 'To see them';
  if (event === 'run_failed') return 'To continue the run';
  if (event === 'task_failed') return 'To retry the task';
  return state === null ? 'To start the run' : 'To see the run';
}

export function noticeOf(alert: Alert): Notice {
  const { name, dag, runId, event, error, tasks, failedTasks } = alert;
  const unlisted = failedTasks - tasks.length;
  return {
    source: name,
    key: `${name}/${dag}/${runId}`,
    resolves: event === 'recovered',
    subject: headline(alert),
    details: [
      ...opening(alert),
      ...(alert.key ? [`The run's key: ${clipped(alert.key, 200)}`] : []),
      ...(error ? [errorText(error)] : []),
      ...tasks.map(taskText),
      ...(unlisted > 0 ? [`${unlisted} more failed.`] : []),
    ],
    links: [...pageLinks(alert.link), ...jobLinks(tasks)],
    advice: { label: adviceLabel(alert), command: alert.continueWith },
  };
}

/**
 * What to post in place of a notice that a destination refuses: first without the vendors' words, then with nothing of
 * its own. A destination that refuses that too is at fault itself.
 */
export function plainerForms(notice: Notice, program: string): Notice[] {
  const { source } = notice;
  const bare = { ...notice, details: ['The details were refused here. The topic has them.'], links: [] };
  const advice = { label: 'To see the dags', command: commandFor(program, 'listDags') };
  const subject = 'Relatch: an alert was refused here';
  return [bare, { ...bare, key: `${source}/refused`, resolves: false, subject, advice }];
}

/** For e-mail and the terminal. */
export function plainText({ subject, details, links, advice }: Notice): string {
  const addresses = links.map(({ label, url }) => `${label}: ${url}`);
  const paragraphs = [subject, details.join('\n'), addresses.join('\n'), `${advice.label}: ${advice.command}`];
  return paragraphs.filter(Boolean).join('\n\n');
}
