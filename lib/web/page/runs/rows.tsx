import type { ErrorInfo } from '../../../model/errors.js';
import type { Json, JsonObject } from '../../../model/json.js';
import { number, plural } from '../format.js';
import { ColumnHeads } from '../parts.js';

const isRow = (row: Json): row is JsonObject => typeof row === 'object' && row !== null && !Array.isArray(row);

/** The rows in a query's output, such as those that failed a check. */
export function rowsOf(output: JsonObject | null): JsonObject[] | undefined {
  const rows = output?.rows;
  return Array.isArray(rows) && rows.length > 0 && rows.every(isRow) ? rows : undefined;
}

/** What the table of rows leaves to be shown. */
export function outputBesideRows(output: JsonObject | null): JsonObject | null {
  const { rows, ...rest } = output ?? {};
  return rowsOf(output) ? rest : output;
}

/** A failed check's message ends with its first rows. */
export function withoutRows(error: ErrorInfo): ErrorInfo {
  return error.name === 'CheckFailed' ? { ...error, message: error.message.replace(/:\s\{".*/s, '.') } : error;
}

export function Rows({ output }: { output: JsonObject | null }) {
  const [rows, rowCount] = [rowsOf(output), output?.rowCount];
  if (!rows) return null;
  const columns = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const total = typeof rowCount === 'number' ? rowCount : rows.length;
  return (
    <>
      <h3>{total > rows.length ? `First ${number(rows.length)} of ${plural(total, 'row')}` : plural(total, 'row')}</h3>
      <div class="rows">
        <table aria-label="Rows">
          <ColumnHeads names={columns} />
          <tbody>
            {rows.map((row, index) => (
              <tr key={index}>
                {columns.map((column) => (
                  <Cell key={column} value={row[column]} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

function Cell({ value }: { value: Json | undefined }) {
  if (value === null)
    return (
      <td>
        <i>null</i>
      </td>
    );
  return <td>{typeof value === 'string' ? value : JSON.stringify(value)}</td>;
}
