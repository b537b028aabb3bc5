import { jsonBytes } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { withKeys } from '../sql/columns.js';
import { isAllTrue } from '../sql/verdict.js';
import type { Success } from './outcome.js';
import type { Cells, Column } from './session.js';

type Row = Success['output']['rows'][number];

const [BOOLEAN, TIMESTAMP, TIMESTAMP_WITH_ZONE] = [16, 1114, 1184];
const UNTRUE_ROWS_KEPT = 5;
/** Enough to show in a message. */
const UNTRUE_CELL_LENGTH = 100;

/** Keeps the first rows of a result as they stream by. They are whole: a shortened cell could pass for a real value in a later task. */
export class FirstRows {
  readonly #rows: Row[] = [];
  readonly #untrueRows: Row[] = [];
  #columns: (Column & { key: string })[] | undefined;
  #bytes = 0;
  #isFull = false;

  readonly add = (cells: Cells, columns: Column[]): void => {
    if (this.#isFull && this.#untrueRows.length === UNTRUE_ROWS_KEPT) return;
    this.#columns ??= withKeys(columns);
    const row = Object.fromEntries(
      this.#columns.map(({ key, dataTypeID }, at) => [key, readable(cells[at], dataTypeID)]),
    );
    if (this.#untrueRows.length < UNTRUE_ROWS_KEPT && !isAllTrue(row)) this.#untrueRows.push(shortened(row));
    if (this.#isFull) return;
    this.#bytes += jsonBytes(row) + 1;
    this.#isFull = this.#rows.length === LIMITS.outputRows || this.#bytes > LIMITS.outputListBytes;
    if (!this.#isFull) this.#rows.push(row);
  };

  success(rowCount: number): Success {
    const truncated = this.#isFull;
    return {
      state: 'succeeded',
      output: { rows: this.#rows, rowCount, truncated },
      ...(truncated && { untrueRows: this.#untrueRows }),
    };
  }
}

/** In the forms that conditions and date filters read, and that Postgres reads back. */
function readable(cell: string | null | undefined, type: number): string | null {
  if (cell === null || cell === undefined) return null;
  if (type === BOOLEAN) return String(cell === 't');
  if (type !== TIMESTAMP && type !== TIMESTAMP_WITH_ZONE) return cell;
  return cell
    .replace(/(?<=^\d+-\d\d-\d\d) /, 'T')
    .replace(/\+00$/, 'Z')
    .replace(/[-+]\d\d$/, '$&:00');
}

function shortened(row: Row): Row {
  return Object.fromEntries(
    Object.entries(row).map(([key, cell]) => [key, cell?.slice(0, UNTRUE_CELL_LENGTH) ?? null]),
  );
}
