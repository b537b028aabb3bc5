import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { dag, group, param, runPython, triggerDag } from '../../lib/index.js';
import { runDag } from '../../lib/testing/index.js';
import { folderWith } from './support.js';

const project = folderWith({
  'work.py': `
def pairs():
    return [{"city": city, "day": day} for city in ("Oslo", "Lima") for day in (1, 2)]
def fetch(city, day):
    return {"path": f"{city}/{day + 1}"}
def keep_new(path):
    return {"path": path, "isNew": path.startswith("Oslo")}
def archive(path):
    return f"archive/{path}"
def names():
    return ["a.csv", "b.csv"]
def upper(name):
    return name.upper()
def echo(**given):
    return given
def late_days():
    return ["2026-02-26", "2026-02-27"]
`,
});
const python = (name, more?) => runPython({ entry: join(project, 'work.py'), function: name, ...more });
const over = (task) => ({ forEach: `{{ tasks.${task}.output.result }}`, after: [task] });
const outputsOf = (task) => task.items.map(({ output }) => output);
const date = '2026-03-01';

describe("the ways in which Airflow's dags use expand", () => {
  test('each dict of a list is the keyword arguments of one call', async () => {
    const tasks = { pairs: python('pairs'), fetch: python('fetch', { ...over('pairs'), input: '{{ item }}' }) };
    const run = await runDag(dag('kwargs', { tasks }), { date });
    expect(outputsOf(run.tasks.fetch).map(({ path }) => path)).toEqual(['Oslo/2', 'Oslo/3', 'Lima/2', 'Lima/3']);
  });

  test('a chain in which some items drop out, and a task that takes what is left', async () => {
    const each = group({
      ...over('pairs'),
      tasks: {
        fetch: python('fetch', { input: '{{ item }}' }),
        check: python('keep_new', { input: '{{ tasks.fetch.output }}', after: ['fetch'] }),
        archive: python('archive', {
          input: { path: '{{ tasks.check.output.path }}' },
          when: '{{ tasks.check.output.isNew }}',
          after: ['check'],
        }),
      },
    });
    const report = python('echo', { input: { all: '{{ tasks.each.archive.outputs | native }}' }, after: ['each'] });
    const run = await runDag(dag('chain', { tasks: { pairs: python('pairs'), each, report } }), { date });
    expect(run.tasks.report.output.all).toEqual([
      { result: 'archive/Oslo/2' },
      { result: 'archive/Oslo/3' },
      null,
      null,
    ]);
  });

  test("one mapped task's results are the next one's list", async () => {
    const tasks = {
      names: python('names'),
      upper: python('upper', { ...over('names'), input: { name: '{{ item }}' } }),
      archive: python('archive', {
        forEach: '{{ tasks.upper.outputs }}',
        input: { path: '{{ item.result }}' },
        after: ['upper'],
      }),
    };
    const run = await runDag(dag('twice', { tasks }), { date });
    expect(outputsOf(run.tasks.archive)).toEqual([{ result: 'archive/A.CSV' }, { result: 'archive/B.CSV' }]);
  });

  test("each dict of a list is the params of another dag's run", async () => {
    const child = dag('child', {
      params: { city: param(), day: param() },
      tasks: { fetch: python('fetch', { input: { city: '{{ params.city }}', day: '{{ params.day | native }}' } }) },
    });
    const tasks = {
      pairs: python('pairs'),
      start: triggerDag({ ...over('pairs'), dag: 'child', runParams: '{{ item }}' }),
    };
    const run = await runDag(dag('parent', { tasks }), { date, with: [child] });
    expect(run.otherRuns.map(({ tasks }) => tasks.fetch.output.path).sort()).toEqual([
      'Lima/2',
      'Lima/3',
      'Oslo/2',
      'Oslo/3',
    ]);
  });

  test('each late day gets a run of a daily dag', async () => {
    const daily = dag('daily', { schedule: '@daily', tasks: { load: python('echo', { input: { day: '{{ ds }}' } }) } });
    const tasks = {
      late: python('late_days'),
      start: triggerDag({ ...over('late'), dag: 'daily', date: '{{ item }}' }),
    };
    const run = await runDag(dag('mend', { tasks }), { date, with: [daily] });
    expect(run.otherRuns.map(({ tasks }) => tasks.load.output.day).sort()).toEqual(['2026-02-26', '2026-02-27']);
  });

  test('an item that is no dict fails by itself, and says why', async () => {
    const forEach = [{ name: 'a' }, 'b'];
    const run = await runDag(dag('mixed', { tasks: { up: python('upper', { forEach, input: '{{ item }}' }) } }), {
      date,
    });
    const [good, bad] = run.tasks.up.items;
    expect(good.output).toEqual({ result: 'A' });
    expect(bad.error.message).toMatch(/input: give an object of keyword arguments/);
  });
});
