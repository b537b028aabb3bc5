import { digestOf } from '../digest.js';
import type { RunKey } from '../format/common.js';

// A date's own run has that date as its id. Any other run of the date adds a suffix, so ids sort by date.

const DATE_LENGTH = '2026-03-01T06:00:00Z'.length;
const SUFFIX_LENGTH = 12;
const KEYED_ID = new RegExp(`^(\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\dZ)_([0-9a-f]{${SUFFIX_LENGTH}})$`, 'i');

/** The id of a date's run for a key. */
export function keyedRunId(logicalDate: string, key: string): string {
  return `${logicalDate}_${digestOf(key).slice(0, SUFFIX_LENGTH)}`;
}

export function isKeyedRunId(runId: string): boolean {
  return runId.length > DATE_LENGTH;
}

export function dateOfRun(runId: string): string {
  return runId.slice(0, DATE_LENGTH);
}

/** The id, if what a person typed in place of a date is that of a run with a key. */
export function typedRunId(typed: string): string | undefined {
  const [, date, suffix] = KEYED_ID.exec(typed.trim()) ?? [];
  return date && suffix && `${date.toUpperCase()}_${suffix.toLowerCase()}`;
}

/** How documents name a run. */
export function runName({ dag, runId }: RunKey): RunKey & { logicalDate: string } {
  return { dag, runId, logicalDate: dateOfRun(runId) };
}

const LONGEST_NAME = 80;

/** An execution's name: what it is for, cut to fit, then the run and something unique. */
export function executionNameFor(given: string[], runId: string, unique: string): string {
  // A name may hold no brackets.
  const subjects = given.flatMap((subject) => subject.split(/\[|\]/).filter(Boolean));
  const tail = [runId.replace(/[-:]/g, ''), unique.replaceAll('-', '').slice(-12)];
  let room = LONGEST_NAME - tail.join('.').length;
  // The shortest first, so that it leaves what it does not need to the others.
  const shortestFirst = [...subjects.entries()].toSorted(([, a], [, b]) => a.length - b.length);
  const cut: string[] = [];
  for (const [done, [index, subject]] of shortestFirst.entries()) {
    cut[index] = subject.slice(0, Math.floor(room / (subjects.length - done)) - 1);
    room -= cut[index].length + 1;
  }
  return [...cut, ...tail].join('.');
}
