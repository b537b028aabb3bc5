import type { JsonObject } from '../../model/json.js';

// What the rows of a batch's last statement say of the data.

export type Expectation = 'no_rows' | 'all_true';

/** `rows` are the first of `rowCount`. */
export interface Rows {
  queryId: string;
  rows: JsonObject[];
  rowCount: number;
  /** Every row that is not among `rows` is known to be all true. */
  othersAreTrue?: boolean;
}

/** `unclear` is an answer that more waiting would not make true or false. */
export type Verdict = { is: 'met' } | { is: 'unmet' | 'unclear'; why: string };

/** What the messages say of the vendor. */
export interface Wording {
  title: string;
  /** How to ask, in one row, whether a condition holds for all rows. */
  allTrueAggregate: string;
}

const ROWS_SHOWN = 5;
const ROW_LENGTH = 300;

/** The rows come last in a `why`, after a colon, which is where `lib/model/redaction.ts` cuts them from what leaves the table. */
export function verdictOn(
  expect: Expectation,
  { queryId, rows, rowCount, othersAreTrue }: Rows,
  vendor: Wording,
): Verdict {
  const returned = `Query ${queryId} returned ${rowCount} ${rowCount === 1 ? 'row' : 'rows'}`;
  if (expect === 'no_rows') {
    return rowCount === 0 ? { is: 'met' } : { is: 'unmet', why: `${returned}, and none was expected${listed(rows)}` };
  }
  if (rowCount === 0) return { is: 'unmet', why: `Query ${queryId} returned no row.` };
  const withCell = (truth: boolean | undefined) =>
    rows.filter((row) => Object.values(row).some((cell) => truthOfCell(cell) === truth));
  const some = ({ length }: JsonObject[]) =>
    `${returned}, ${rows.length < rowCount ? 'at least ' : ''}${length} with a cell`;
  const [unclear, untrue] = [withCell(undefined), withCell(false)];
  if (unclear.length > 0) {
    const why = `${some(unclear)} that is neither true nor false. Select only conditions, as in MAX(day) >= '{{ ds }}'${listed(unclear)}`;
    return { is: 'unclear', why };
  }
  if (untrue.length > 0) return { is: 'unmet', why: `${some(untrue)} that is not true${listed(untrue)}` };
  if (rows.length >= rowCount || othersAreTrue) return { is: 'met' };
  return {
    is: 'unclear',
    why: `${returned}, and only the first ${rows.length} came with ${vendor.title}'s reply. Aggregate them, as with ${vendor.allTrueAggregate}.`,
  };
}

export function isAllTrue(row: JsonObject): boolean {
  return Object.values(row).every((cell) => truthOfCell(cell) === true);
}

/** The usual spellings of true and false. A count other than zero is true, and NULL is not. */
function truthOfCell(cell: unknown): boolean | undefined {
  const text = String(cell ?? false).trim();
  if (/^(?:true|t|yes|y|on)$/i.test(text)) return true;
  if (/^(?:false|f|no|n|off)$/i.test(text)) return false;
  return /^-?\d+(?:\.\d+)?(?:e[-+]?\d+)?$/i.test(text) ? Number(text) !== 0 : undefined;
}

function listed(rows: JsonObject[]): string {
  const lines = rows.slice(0, ROWS_SHOWN).map((row) => JSON.stringify(row));
  const shown = lines.map((line) => (line.length > ROW_LENGTH ? `${line.slice(0, ROW_LENGTH)}…` : line));
  if (shown.length === 0) return '.';
  return shown.length === 1 ? `: ${shown[0]}` : `:\n${shown.join('\n')}`;
}
