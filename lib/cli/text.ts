import type { Json } from '../model/json.js';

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

/** As in "3 succeeded, 1 failed", without the zeros. */
export function tally(counts: Record<string, number>): string {
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([state, count]) => `${count} ${state}`)
    .join(', ');
}

/** One word of a command that the user is meant to paste. */
export function shellWord(word: string): string {
  return /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** An object's fields, one to a line. Text has no quotes or escapes, so that SQL can be pasted into a worksheet. */
export function fieldsText(value: Json): string {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return JSON.stringify(value, null, 2);
  const fieldText = ([name, field]: [string, Json]) => {
    if (typeof field !== 'string') return `${name}: ${JSON.stringify(field, null, 2)}`;
    return field.includes('\n') ? `${name}:\n${indented(field.trimEnd(), 2)}` : `${name}: ${field}`;
  };
  return Object.entries(value).map(fieldText).join('\n');
}
