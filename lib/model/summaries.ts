import { own } from './json.js';
import type { TaskDocument } from './run/documents.js';
import type { WaitingDocument } from './run/waiting.js';
import { DAY, HOUR, MINUTE, SECOND } from './time/time.js';

// Short forms that the CLI and the web page both show.

export function duration(ms: number): string {
  const whole = (unit: number, within: number) => Math.floor((ms % within) / unit);
  if (ms < MINUTE) return `${whole(SECOND, MINUTE)}s`;
  if (ms < HOUR) return `${whole(MINUTE, HOUR)}m ${whole(SECOND, MINUTE)}s`;
  if (ms < DAY) return `${whole(HOUR, DAY)}h ${whole(MINUTE, HOUR)}m`;
  return `${Math.floor(ms / DAY)}d ${whole(HOUR, DAY)}h`;
}

export function countEach(values: string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const value of values) counts[value] = (own(counts, value) ?? 0) + 1;
  return counts;
}

export function whySkipped({ skippedBecause, leftOut }: TaskDocument): string | null {
  return leftOut ? 'A backfill left it out.' : skippedBecause;
}

/** Whether a wait's `until` is the task's timeout. After any other wait, the task goes on. */
export function endsInTimeout({ reason }: WaitingDocument): boolean {
  return reason === 'dag' || reason === 'data';
}

/** What started a run, as in "by an event". */
export function starterOf({ startedBy }: { startedBy: string }): string {
  return `${startedBy === 'event' ? 'an' : 'a'} ${startedBy}`;
}
