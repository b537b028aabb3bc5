import { expect, test } from 'vitest';
import { renderOptions } from '../../lib/model/template/template.js';

const read = (template, output) =>
  renderOptions({ value: template }, {}, { params: {}, vars: {}, timeZone: 'UTC', tasks: { q: { output } } }).value;
const cut = { rows: [{ N: 1 }], rowCount: 150, truncated: true };

test('a list that was cut short is not passed on, though one of its rows can be read', () => {
  expect(() => read('{{ tasks.q.output.rows | native }}', cut)).toThrow('"rows" is cut short');
  expect(read('{{ tasks.q.output.rows.0.N }} of {{ tasks.q.output.rowCount }}', cut)).toBe('1 of 150');
  expect(read('{{ tasks.q.output.rows | native }}', { ...cut, rowCount: 1 })).toEqual([{ N: 1 }]);
});

test('a default does not stand in for a field that did not fit the output', () => {
  expect(() => read('{{ tasks.q.output.ids | default(0) }}', { truncated: true })).toThrow(
    /"ids" is missing.*4194304 bytes/,
  );
  expect(read('{{ tasks.q.output.ids | default(0) }}', {})).toBe('0');
});
