import { duration } from '../../model/summaries.js';
import { DAY, formatInstant } from '../../model/time/time.js';
import { clockChange, wallTime } from '../../model/time/time-zone.js';

export { countEach, duration } from '../../model/summaries.js';

export interface Span {
  startedAt: string;
  endedAt: string | null;
}

/**
 * As in "2026-03-01 06:00", which every date field takes back. Seconds are shown if there are any, and the offset if
 * the clock shows this time twice.
 */
export function localTime(instant: string, timeZone: string): string {
  const ms = Date.parse(instant);
  const wall = formatInstant(wallTime(ms, timeZone))
    .replace('T', ' ')
    .replace(/(:00)?Z$/, '');
  const { before, after, at } = clockChange(ms - DAY, ms + DAY, timeZone);
  const repeated = before - after;
  if (ms < at - repeated || ms >= at + repeated) return wall;
  const offset = ms < at ? before : after;
  return `${wall} ${offset < 0 ? '-' : '+'}${formatInstant(Math.abs(offset)).slice(11, 16)}`;
}

/** For a date field. Undefined unless `text`, which may come from the address, is an instant as a run's id has it. */
export function fieldDate(text: string, timeZone: string): string | undefined {
  const ms = Date.parse(text);
  return Number.isFinite(ms) && formatInstant(ms) === text ? localTime(text, timeZone) : undefined;
}

export interface NamedRun {
  runId: string;
  logicalDate: string;
  key?: string | null;
}

/** What tells a run from others of its date: its key, else the end of its id. Empty for the date's own run. */
export function runMark({ runId, logicalDate, key }: NamedRun): string {
  const mark = key ?? runId.slice(logicalDate.length + 1);
  return mark && ` (${mark})`;
}

export function runTitle(run: NamedRun, timeZone: string): string {
  return localTime(run.logicalDate, timeZone) + runMark(run);
}

export function localRange({ from, to }: { from: string; to: string }, timeZone: string): string {
  return [...new Set([from, to])].map((instant) => localTime(instant, timeZone)).join(' to ');
}

export function lengthOf({ startedAt, endedAt }: Span, now: number): number {
  return Math.max(0, (endedAt ? Date.parse(endedAt) : now) - Date.parse(startedAt));
}

export function durationOf(span: Span, now: number): string {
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
