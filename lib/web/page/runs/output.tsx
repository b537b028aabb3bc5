import type { Json, JsonObject } from '../../../model/json.js';
import { number, plural } from '../format.js';
import { ColumnHeads, JsonSection } from '../parts.js';

const isRow = (row: Json): row is JsonObject => typeof row === 'object' && row !== null && !Array.isArray(row);

/** A task's output. The rows of a query, such as those that failed a check, are a table. */
export function Output({ output }: { output: JsonObject | null }) {
  const { rows, ...rest } = output ?? {};
  if (!Array.isArray(rows) || rows.length === 0 || !rows.every(isRow)) {
    return <JsonSection title="Output" value={output} />;
  }
  const columns = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const total = typeof rest.rowCount === 'number' ? rest.rowCount : rows.length;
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
      <JsonSection title="Output" value={rest} />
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
