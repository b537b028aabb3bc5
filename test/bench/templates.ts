import { snowflakeSql } from '../../lib/connectors/snowflake/task.js';
import { dag } from '../../lib/model/dag/dag.js';
import { Refusal } from '../../lib/model/errors.js';
import type { Figure } from './figure.js';

/** Marks that open something and leave a parser looking for its end, and templates that are costly to check. */
const PIECES = [
  ...String.raw`{{ { }} {# #} {% ' '' " \ $$ $ /* -- @ @" s3:// a : . ; ( {{' {{ds}} '{{ds}}' {#a#} a:{{ds}}`.split(
    ' ',
  ),
  ...['{% if ', ' ', '\n', ' {{ params.p }} ', ' FROM {{ params.p }}\n', ' {{ next_ds }} '],
];
const BYTES = 48_000;

/** Of processor time, which other work on the machine does not add to. */
function milliseconds(sql: string): number {
  const times = [0, 1, 2].map(() => {
    const start = process.cpuUsage();
    try {
      dag('d', { params: { p: 'x' }, tasks: { a: snowflakeSql({ sql }) } });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000;
  });
  return Math.min(...times);
}

/** Checks SQL that repeats one piece, after each way to open a quote. Four times the text should take four times as long. */
export function templates(): Figure[] {
  const cases = ['', "'", '@', '{{ ', '{# '].flatMap((opening) =>
    PIECES.map((piece) => {
      const timeFor = (bytes: number) =>
        milliseconds(`SELECT ${opening}${piece.repeat(bytes / piece.length)} {{ ds }} {##}`);
      return { text: opening + piece, small: timeFor(BYTES / 4), large: timeFor(BYTES) };
    }),
  );
  // Below a few milliseconds a ratio is noise.
  const growth = cases.map(({ text, small, large }) => ({ text, value: large / Math.max(small, 5) }));
  const [worst] = growth.toSorted((a, b) => b.value - a.value);
  return [
    { name: 'Slowest check of 48 kB of awkward SQL', value: Math.max(...cases.map(({ large }) => large)), unit: 'ms' },
    {
      name: `Worst growth for four times the text (${JSON.stringify(worst?.text)})`,
      value: Number(worst?.value),
      unit: 'times',
      under: 10,
    },
  ];
}
