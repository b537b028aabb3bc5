import { DAY, HOUR, MINUTE, SECOND } from '../model/time.js';

/** Rows with their columns lined up. */
export function columns(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  }
  const line = (row: string[]) => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join('  ');
  return rows.map((row) => line(row).trimEnd());
}

/** Every line is indented, so that a vendor's message cannot pass for Relatch's own. */
export function indented(text: string, spaces: number): string {
  return text.replaceAll(/^/gm, ' '.repeat(spaces));
}

export function duration(ms: number): string {
  const whole = (unit: number, within: number) => Math.floor((ms % within) / unit);
  if (ms < MINUTE) return `${whole(SECOND, MINUTE)}s`;
  if (ms < HOUR) return `${whole(MINUTE, HOUR)}m ${whole(SECOND, MINUTE)}s`;
  if (ms < DAY) return `${whole(HOUR, DAY)}h ${whole(MINUTE, HOUR)}m`;
  return `${Math.floor(ms / DAY)}d ${whole(HOUR, DAY)}h`;
}

/** As in "3 succeeded, 1 failed", without the zeros. */
export function tally(counts: Record<string, number>): string {
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([state, count]) => `${count} ${state}`)
    .join(', ');
}

export function countEach(values: string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const value of values) counts[value] = (counts[value] ?? 0) + 1;
  return counts;
}

/** One word of a command that the user is meant to paste. */
export function shellWord(word: string): string {
  return /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
