import { execFileSync } from 'node:child_process';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { RELEASES, releaseFolder } from '../support/releases.js';
import { type Figure, median, type Options } from './figure.js';

const ROUNDS = 3;

/** In a new process, so that neither side finds any code compiled or warm. */
function measureIn(cwd: string, section: string, seed: number): Figure[] {
  const args = ['--import', 'tsx', join(import.meta.dirname, 'section-process.ts'), section, `${seed}`];
  return JSON.parse(execFileSync(process.execPath, args, { cwd, encoding: 'utf8' }));
}

const medians = (rounds: Figure[][]): Figure[] =>
  rounds[0].map(({ name, unit }, line) => ({ name, unit, value: median(rounds.map((round) => round[line].value)) }));

/** Today's code and the last release take turns, each with its own engine, handlers and copy of backfill.ts. */
export function backfillAgainstRelease({ seed }: Options): Figure[] {
  const here = join(import.meta.dirname, '../..');
  const sides = [
    [here, 'backfill'],
    [releaseFolder(2), 'backfill'],
    [here, 'items'],
  ];
  const rounds = Array.from({ length: ROUNDS }, () =>
    sides.map(([folder, section]) => measureIn(folder, section, seed)),
  );
  const [today, [time, processor], [items]] = sides.map((_, side) => medians(rounds.map((round) => round[side])));
  return [
    ...today,
    { ...time, name: `The same with release ${RELEASES[2].commit}` },
    processor,
    { name: "Today's time against the release's", value: today[0].value / time.value, unit: 'times', atMost: 2 / 3 },
    items,
    { name: "  against the release's backfill", value: items.value / time.value, unit: 'times', atMost: 2 },
    { name: 'Load average', value: loadavg()[0] },
  ];
}
