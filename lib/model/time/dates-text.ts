import { Refusal } from '../errors.js';
import { HOUR, MINUTE, SECOND } from './time.js';
import { checkTimeZone } from './time-zone.js';

export const MONTH_NAMES =
  'january february march april may june july august september october november december'.split(' ');
export const WEEKDAY_NAMES = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ');

/** What a typed date says, before a dag's zone and schedule give it a meaning. */
export interface TypedDate {
  /** The day's midnight, as a wall time. */
  midnight: number;
  /** Milliseconds after midnight on the clock, in whole seconds. Left out of a bare date. */
  time?: number;
  /** An offset from UTC in milliseconds, or a zone's name. */
  zone?: number | string;
}

const EXAMPLES = 'Write it like 2026-03-01, 2026-03-01 06:00 or 2026-03-01T05:00:00Z.';

const WEEKDAY = /^(sun|mon|tue|wed|thu|fri|sat)[a-z]*\.?,? /;
const DATE_FORMS = [
  /^(?<year>\d{4})[-/. ](?<month>\d\d?|[a-z]{3,9})[-/. ](?<day>\d\d?)(?![\d:])/,
  /^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)(?=(\d{4}|\d{6})?(\D|$))/,
  /^(?<day>\d\d?)(st|nd|rd|th|\.)?[-/ ]?(?<month>[a-z]{3,9})\.?,?[-/ ]?(?<year>\d{4})(?![\d:])/,
  /^(?<month>[a-z]{3,9})\.?[-/ ](?<day>\d\d?)(st|nd|rd|th)?(, ?|[-/ ])(?<year>\d{4})(?![\d:])/,
  /^(?<either>\d\d?)[-/.](?<other>\d\d?)[-/.](?<year>\d{4})(?![\d:])/,
];
const TIME_FORMS = [
  /^(?<hour>\d\d?):(?<minute>\d\d?)(:(?<second>\d\d?)([.,]\d+)?)?(?![\d:.])/,
  /^(?<hour>\d\d?)\.(?<minute>\d\d)(\.(?<second>\d\d))?(?![\d:.])/,
  /^(?<hour>\d\d)-(?<minute>\d\d)-(?<second>\d\d)(?![\d:.])/,
  /^(?<hour>\d\d)(?<minute>\d\d)((?<second>\d\d)([.,]\d+)?)?(?![\d:.])/,
  /^(?<hour>\d\d?)(?![\d:.-])/,
];

/** Undoes what documents, chat and shells do to pasted text: odd spaces and dashes, invisible marks, quotes. */
export function tidyPasted(text: string): string {
  return text
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .replace(/[\p{Pd}\u2212]/gu, '-')
    .replace(/\s+/g, ' ')
    .replace(/^[ "'`\p{Pi}\p{Pf}\u201e]{1,8}|[ "'`\p{Pi}\p{Pf}]{1,8}$/gu, '');
}

export function dateRefusal(text: string, problem: string): Refusal {
  const shown = text.length > 100 ? `${text.slice(0, 100)}...` : text;
  return new Refusal('InvalidDate', `The date ${JSON.stringify(shown)} ${problem}`);
}

export function readDate(text: string): TypedDate {
  const tidy = tidyPasted(text)
    .toLowerCase()
    // The `date` command puts the year last.
    .replace(/^([a-z]{3} [a-z]{3} \d\d?) (\d\d:.{2,30}) (\d{4})$/, '$1 $3 $2');
  const weekday = WEEKDAY.exec(tidy)?.[1];
  const date = firstMatch(DATE_FORMS, tidy.replace(WEEKDAY, ''));
  if (!date) throw dateRefusal(text, `${whyUnreadable(tidy)} ${EXAMPLES}`);
  const midnight = readDay(text, date.parts);
  const actualWeekday = WEEKDAY_NAMES[new Date(midnight).getUTCDay()] ?? '';
  if (weekday && !actualWeekday.startsWith(weekday)) {
    throw dateRefusal(text, `names the wrong weekday: that day is a ${capitalized(actualWeekday)}.`);
  }

  const clock = firstMatch(TIME_FORMS, date.rest.replace(/^(,? at | ?t ?|, ?| |_)/, ''));
  if (!clock) {
    if (/^ ?- ?\d/.test(date.rest)) throw dateRefusal(text, `could end in a time or in an offset. ${EXAMPLES}`);
    return { midnight, zone: readZone(text, date.rest) };
  }
  const [meridiem = '', half] = /^ ?([ap])\.?m\.?(?![a-z])/.exec(clock.rest) ?? [];
  return { midnight, time: readTime(text, clock.parts, half), zone: readZone(text, clock.rest.slice(meridiem.length)) };
}

type Parts = Record<string, string | undefined>;

function firstMatch(forms: readonly RegExp[], text: string): { parts: Parts; rest: string } | undefined {
  for (const form of forms) {
    const match = form.exec(text);
    if (match?.groups) return { parts: match.groups, rest: text.slice(match[0].length) };
  }
  return undefined;
}

function whyUnreadable(tidy: string): string {
  if (tidy === '') return 'is empty.';
  if (/^\d\d?[-/.](\d\d?|[a-z]{3})[-/.]\d\d?(?!\d)/.test(tidy)) return 'is ambiguous: it has no four-digit year.';
  if (/^\d{5,}-/.test(tidy)) return 'is outside the years 1970 to 9999.';
  if (/^\d{4}[-/.]\d\d?$/.test(tidy)) return 'has no day.';
  if (/^\d+(\.\d+)?$/.test(tidy)) return 'is a number, not a calendar date.';
  return 'cannot be read.';
}

function readDay(text: string, parts: Parts): number {
  const year = Number(parts.year);
  const { month, day } = parts.either ? dayAndMonth(text, parts) : { month: monthOf(parts), day: Number(parts.day) };
  if (year < 1970) throw dateRefusal(text, `is outside the years 1970 to 9999. ${EXAMPLES}`);
  const name = MONTH_NAMES[month - 1];
  if (!name) throw dateRefusal(text, `does not exist: there is no month ${parts.month ?? month}. ${EXAMPLES}`);
  const length = new Date(Date.UTC(year, month, 0)).getUTCDate();
  if (day < 1 || day > length) {
    throw dateRefusal(text, `does not exist: ${capitalized(name)} ${year} has days 1 to ${length}.`);
  }
  return Date.UTC(year, month - 1, day);
}

function monthOf({ month = '' }: Parts): number {
  return /^\d/.test(month) ? Number(month) : MONTH_NAMES.findIndex((name) => name.startsWith(month)) + 1;
}

/** With the year last, the day and month come in either order, so only one of the two readings may be possible. */
function dayAndMonth(text: string, { either = '', other = '', year }: Parts): { month: number; day: number } {
  const month = Math.min(Number(either), Number(other));
  const day = Math.max(Number(either), Number(other));
  if (month >= 1 && day <= 12 && day !== month) {
    const [a, b] = [either.padStart(2, '0'), other.padStart(2, '0')];
    throw dateRefusal(
      text,
      `is ambiguous: the month or the day could come first. Write ${year}-${a}-${b} or ${year}-${b}-${a}.`,
    );
  }
  return { month, day };
}

function readTime(text: string, parts: Parts, half: string | undefined): number {
  const [hour, minute, second] = [Number(parts.hour), Number(parts.minute ?? 0), Number(parts.second ?? 0)];
  if (half && (hour > 12 || (hour === 0 && half === 'p'))) {
    throw dateRefusal(text, 'does not exist: with AM or PM, hours go from 1 to 12.');
  }
  const time = (half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour) * HOUR + minute * MINUTE + second * SECOND;
  if (minute > 59 || second > 59 || time > 24 * HOUR) {
    throw dateRefusal(text, 'does not exist: times go from 00:00:00 to 23:59:59.');
  }
  return time;
}

function readZone(text: string, rest: string): number | string | undefined {
  const zone = rest.trim().replace(/^[([](.*)[)\]]$/, '$1');
  if (zone === '') return undefined;
  // What may follow an offset only names it: "+0100 (CET)", "+01:00[Europe/Berlin]", "+0000 UTC".
  const offset = /^(?:utc|gmt)? ?([+-]) ?(\d\d?)(?::?(\d\d))?(?: ?\([a-z ]+\)|\[[a-z_/-]+\]| [a-z]{3,5})?$/.exec(zone);
  if (offset) {
    const [hours, minutes] = [Number(offset[2]), Number(offset[3] ?? 0)];
    if (hours > 14 || minutes > 59) throw dateRefusal(text, 'has an offset that no zone has.');
    return (offset[1] === '-' ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
  }
  if (/^(z|utc|gmt)$/.test(zone)) return 0;
  const fix = "Give an offset such as +01:00, or leave it out for the dag's zone.";
  if (/^[a-z]{1,4}t$/.test(zone)) throw dateRefusal(text, `has a zone abbreviation, and those are ambiguous. ${fix}`);
  if (!/^[a-z]+\/[\w/+-]+$/.test(zone)) throw dateRefusal(text, `cannot be read to its end. ${EXAMPLES}`);
  try {
    return checkTimeZone(zone);
  } catch {
    throw dateRefusal(text, `names a zone that is not known. ${fix}`);
  }
}

function capitalized(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}
