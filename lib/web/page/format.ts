import { duration } from '../../model/summaries.js';
import { formatInstant } from '../../model/time/time.js';
import { wallTime } from '../../model/time/time-zone.js';

export { countEach, duration } from '../../model/summaries.js';

export interface Span {
  startedAt: string;
  endedAt: string | null;
}

/** As in "2026-03-01 06:00", which every date field takes back. Seconds are shown if there are any. */
export function localTime(instant: string, timeZone: string): string {
  return formatInstant(wallTime(Date.parse(instant), timeZone))
    .replace('T', ' ')
    .replace(/(:00)?Z$/, '');
}

export function lengthOf({ startedAt, endedAt }: Span, now: number): number {
  return Math.max(0, (endedAt ? Date.parse(endedAt) : now) - Date.parse(startedAt));
}

export function took(span: Span, now: number): string {
  return duration(lengthOf(span, now)) + (span.endedAt ? '' : ' so far');
}

export function words(name: string): string {
  return name.replaceAll('_', ' ');
}

export function number(count: number): string {
  return count.toLocaleString('en');
}

export function plural(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** About how many pixels the longest of these tasks' ids takes. */
export function idWidth(tasks: readonly { id: string }[]): number {
  return 8 * Math.max(...tasks.map(({ id }) => id.length));
}

export function isWebAddress(url: string): boolean {
  return /^https?:\/\//i.test(url);
}

const CONSOLES = new Map([
  ['aws', 'console.aws.amazon.com'],
  ['aws-cn', 'console.amazonaws.cn'],
  ['aws-us-gov', 'console.amazonaws-us-gov.com'],
]);

export function consoleAddress(executionArn: string): string | undefined {
  const [, partition = '', , region = ''] = executionArn.split(':');
  const host = CONSOLES.get(partition);
  return (
    host && `https://${host}/states/home?${new URLSearchParams({ region })}#/v2/executions/details/${executionArn}`
  );
}
