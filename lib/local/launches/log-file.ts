import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';

// An attempt's log, read a page at a time. A launcher cuts long lines, so a page always holds a whole one.

const PAGE_BYTES = 512 * 1024;
const NEWLINE = 0x0a;

export interface FilePage {
  lines: { timestamp: number; message: string }[];
  /** The offsets of its first line, and of what follows its last. */
  start: number;
  end: number;
}

/** The whole lines from an offset on or, `backwards`, those before it. */
export function readFilePage(file: string, offset: number, limit = 10_000, backwards = false): FilePage {
  if (!existsSync(file)) return { lines: [], start: 0, end: 0 };
  const descriptor = openSync(file, 'r');
  const { size } = fstatSync(descriptor);
  const at = Math.min(offset, size);
  const from = backwards ? Math.max(0, at - PAGE_BYTES) : at;
  const buffer = Buffer.allocUnsafe(backwards ? at - from : Math.min(PAGE_BYTES, size - at));
  const read = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, from));
  closeSync(descriptor);

  const starts = backwards && from > 0 ? [] : [0];
  for (let found = read.indexOf(NEWLINE); found >= 0; found = read.indexOf(NEWLINE, found + 1)) starts.push(found + 1);
  const kept = backwards ? starts.slice(-limit - 1) : starts.slice(0, limit + 1);
  const lines = kept.slice(1).map((next, index) => {
    const line = read.toString('utf8', kept[index], next - 1);
    const space = line.indexOf(' ');
    return { timestamp: Number(line.slice(0, space)), message: line.slice(space + 1) };
  });
  return { lines, start: from + (kept[0] ?? 0), end: from + (kept.at(-1) ?? 0) };
}
