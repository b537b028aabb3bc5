/** A result's columns, each with its key in a row. A name that is taken gets the column's position, as in `id_2`. */
export function withKeys<Column extends { name: string }>(columns: readonly Column[]): (Column & { key: string })[] {
  const taken = new Set<string>();
  return columns.map((column, index) => {
    const key = taken.has(column.name) ? `${column.name}_${index + 1}` : column.name;
    taken.add(key);
    return { ...column, key };
  });
}
