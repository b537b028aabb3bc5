import { expect, test } from 'vitest';
import { dag, group, noop, param, runShell, snowflakeSql, waitForJob } from '../../lib/index.js';

const sql = (text, options?) => snowflakeSql({ sql: `SELECT ${text}`, ...options });
const afters = ({ tasks }) => Object.fromEntries(tasks.map(({ id, after }) => [id, after]));

test("a vendor's defaults leave the ids in after as they were resolved", () => {
  const shell = (options?) => runShell({ command: 'true', ...options });
  const defaults = { code: { environment: { A: 'b' } } };
  const tasks = {
    g: group({ defaults, tasks: { x: shell(), y: shell({ after: ['x'] }) } }),
    z: shell({ after: ['g'] }),
  };
  expect(afters(dag('d', { defaults, tasks }))).toEqual({ 'g.x': [], 'g.y': ['g.x'], z: ['g.y'] });
});

test("a group's after goes to its first tasks, and to follow it is to follow its last", () => {
  const inner = group({ after: ['a'], tasks: { x: noop(), y: noop({ after: ['side'] }) } });
  const tasks = {
    start: noop(),
    side: noop(),
    g: group({ after: ['start'], tasks: { a: noop(), inner } }),
    end: noop({ after: ['g'] }),
  };
  expect(afters(dag('d', { tasks }))).toEqual({
    start: [],
    side: [],
    'g.a': ['start'],
    'g.inner.x': ['g.a'],
    'g.inner.y': ['side', 'g.a'],
    end: ['g.inner.x', 'g.inner.y'],
  });
});

test('a mapped group begins once all that its tasks follow outside it has ended', () => {
  const each = group({ forEach: [1], tasks: { a: noop(), b: noop({ after: ['a', 'setup'] }) } });
  expect(afters(dag('d', { tasks: { each, setup: noop() } }))).toEqual({
    setup: [],
    'each.a': ['setup'],
    'each.b': ['each.a'],
  });
});

test("a group's defaults lie between its tasks' options and the dag's", () => {
  const tasks = {
    g: group({
      defaults: { retries: 2, snowflake: { role: 'INNER' } },
      tasks: { a: sql(1), b: sql(1, { retries: 3 }) },
    }),
  };
  const made = dag('d', {
    defaults: { retries: 1, retryDelaySeconds: 9, snowflake: { role: 'OUTER', warehouse: 'W' } },
    tasks,
  });
  expect(made.tasks).toMatchObject([
    { settings: { retries: 2, retryDelaySeconds: 9 }, options: { role: 'INNER', warehouse: 'W' } },
    { settings: { retries: 3 } },
  ]);
});

test('renamedFrom in a group names a former sibling, or the task that was moved there', () => {
  const made = dag('d', {
    tasks: { g: group({ tasks: { load: noop({ renamedFrom: 'load' }), b: noop({ renamedFrom: 'a' }) } }) },
  });
  expect(made.tasks.map(({ renamedFrom }) => renamedFrom)).toEqual([['load'], ['g.a', 'a']]);
});

const mapped = sql('{{ item }}', { forEach: [1] });

test.each([
  [{ a: sql('{{ item }}') }, /task "a": sql: {{ item }} is outside a forEach/],
  [{ a: noop({ forEach: '{{ item.files }}' }) }, /is outside a forEach/],
  [{ a: noop({ forEach: 'a,b' }) }, /forEach: give a list, or one template/],
  [{ a: noop({ forEach: new Set([1]) }) }, /forEach: give a list/],
  [{ a: noop({ forEach: [new Date()] }) }, /only values that JSON can hold/],
  [{ a: noop({ forEach: '{{ ds }}' }) }, /{{ ds }} is never a list/],
  [{ a: noop(), b: noop({ after: ['a'], forEach: '{{ tasks.a.output }}' }) }, /Name the field that holds one/],
  [{ a: noop({ forEach: Array(10_001).fill(0) }) }, /10001 items; the limit is 10000/],
  [{ a: noop({ forEach: ['x'.repeat(17_000)] }) }, /item 0 is over the limit of 16384 bytes/],
  [{ a: noop({ maxActiveItems: 2 }) }, /maxActiveItems, but no forEach/],
  [{ a: noop({ forEach: [1], maxActiveItems: 0 }) }, /maxActiveItems/],
  [{ g: group({ forEach: [1], tasks: { mapped } }) }, /group "g": It has a forEach, and so has "g.mapped" inside it/],
  [{ mapped, b: sql('{{ tasks.mapped.output.rows }}', { after: ['mapped'] }) }, /Read tasks.mapped.outputs/],
  [{ a: sql(1), b: sql('{{ tasks.a.outputs }}', { after: ['a'] }) }, /Read tasks.a.output$/],
  [{ a: sql(1, { forEach: [1], wait: false }), b: waitForJob({ task: 'a' }) }, /in one group with the forEach/],
  [{ a: runShell({ command: 'rm {{ item }}', forEach: ['x'] }) }, /Pass it as environment/],
  [{ g: group({ tasks: {} }) }, /group "g": It has no tasks/],
  [{ g: group({ tasks: { a: noop() }, retries: 1 }) }, /retries/],
  [{ g: group({ tasks: { a: noop({ after: ['g'] }) } }) }, /one of the two holds the other/],
  [
    { g: group({ tasks: { a: noop() } }), b: noop({ after: ['a'] }) },
    /It follows "a", which is not a task. The tasks are g.a/,
  ],
  [
    { g: group({ forEach: [1], tasks: { a: noop(), b: noop({ after: ['x'] }) } }), x: noop({ after: ['g.a'] }) },
    /cycle.*The mapped group "g" begins only when/,
  ],
])('refuses tasks %#', (tasks, message) => {
  expect(() => dag('d', { tasks })).toThrow(message);
});

test.each([
  [{ params: { a: param({ default: 'x', choices: ['y'] }) } }, /its default is not one of its choices/],
  [{ params: { a: param({ defualt: 1 }) } }, /params.a: .*defualt/],
  [{ params: { a: param() }, schedule: '@daily' }, /params.a is required, but its schedule cannot give it/],
  [{ timeoutSeconds: 0 }, /timeoutSeconds/],
])('refuses options %#', (options, message) => {
  expect(() => dag('d', { ...options, tasks: { a: noop() } })).toThrow(message);
});
