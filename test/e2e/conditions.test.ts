import { describe, expect, test } from 'vitest';
import { dag, noop } from '../../lib/index.js';
import { assembly, each, startWorld } from '../support/world.js';
import { job, ledger, planJobs } from './jobs.js';

const date = '2026-03-01';
const [RUNS, SKIPPED, BLOCKED] = ['succeeded', 'skipped', 'upstream_failed'];
const UPSTREAM = [['good'], ['off'], ['bad'], ['good', 'off'], ['good', 'bad'], ['off', 'bad']] as const;
/** Airflow's outcome for each list in UPSTREAM. */
const OUTCOMES = {
  all_success: [RUNS, SKIPPED, BLOCKED, SKIPPED, BLOCKED, BLOCKED],
  none_failed: [RUNS, RUNS, BLOCKED, RUNS, BLOCKED, BLOCKED],
  none_failed_min_one_success: [RUNS, SKIPPED, BLOCKED, RUNS, BLOCKED, BLOCKED],
  one_success: [RUNS, SKIPPED, BLOCKED, RUNS, RUNS, BLOCKED],
  all_failed: [SKIPPED, SKIPPED, RUNS, SKIPPED, SKIPPED, SKIPPED],
};
const byRule = (make) =>
  Object.fromEntries(
    Object.keys(OUTCOMES).flatMap((rule) => UPSTREAM.map((_, index) => [`${rule}-${index}`, make(rule, index)])),
  );

const app = assembly({
  dags: [
    dag('rules', {
      tasks: {
        good: noop(),
        off: noop({ when: false }),
        bad: noop({ when: '{{ tasks.good.output.nothing }}', after: ['good'] }),
        ...byRule((triggerRule, index) => noop({ triggerRule, after: UPSTREAM[index] })),
      },
    }),
    dag('branch', {
      schedule: '@daily',
      params: { count: null },
      tasks: {
        load: job({ when: '{{ params.count | gt(0) }}' }),
        model: job({ after: ['load'] }),
        tell: job({ when: '{{ params.count | gt(0) | not }}' }),
        join: job({ after: ['model', 'tell'], triggerRule: 'none_failed_min_one_success' }),
      },
    }),
    dag('bare', { params: { go: null }, tasks: { only: job({ when: '{{ params.go }}', retries: 2 }) } }),
    dag('report', {
      tasks: {
        load: job(),
        tidy: noop({ after: ['load'], triggerRule: 'all_done' }),
        cheer: job({ after: ['tidy'], when: "{{ tasks.load.state | eq('succeeded') }}" }),
      },
    }),
  ],
});

test("each trigger rule has Airflow's outcomes, and a skipped task says why", async () => {
  const run = await (await startWorld(app)).run('rules', { date });
  expect(each(run, 'state')).toMatchObject(byRule((rule, index) => OUTCOMES[rule][index]));
  expect(each(run, 'skippedBecause')).toMatchObject({
    good: null,
    'all_success-3': 'Its trigger rule is all_success, and "off" was skipped.',
    'all_failed-4': 'Its trigger rule is all_failed, and "good" did not fail.',
    'one_success-1': 'Its trigger rule is one_success, and none of the tasks that it follows succeeded.',
  });
});

describe('when', () => {
  test('takes one side of a branch, and the join runs after it', async () => {
    const world = await startWorld(app);
    const empty = await world.run('branch', { date, params: { count: '0' } });
    expect(empty.state).toBe('succeeded');
    expect(each(empty, 'state')).toEqual({ load: SKIPPED, model: SKIPPED, tell: RUNS, join: RUNS });
    expect(empty.tasks.load).toMatchObject({
      error: null,
      skippedBecause: 'Its condition, {{ params.count | gt(0) }}, is false: the value is "0".',
    });
    expect(ledger(world)).toHaveLength(2);

    const full = await world.run('branch', { date, params: { count: 10 }, rerun: true });
    expect(each(full, 'state')).toEqual({ load: RUNS, model: RUNS, tell: SKIPPED, join: RUNS });
    expect(full.tasks.load.skippedBecause).toBeNull();
  });

  test('takes true and false as text or as 1 and 0, and fails on anything else', async () => {
    const world = await startWorld(app);
    const ends = [];
    for (const go of ['True', 1, 'false', 0, 2, null]) {
      ends.push((await world.run('bare', { date, params: { go }, rerun: true })).tasks.only);
    }
    expect(ends.map(({ state }) => state)).toEqual([RUNS, RUNS, SKIPPED, SKIPPED, 'failed', 'failed']);
    expect(ends[4].error.message).toContain('when: {{ params.go }} comes to 2, which is neither true nor false');
    expect(ledger(world)).toHaveLength(2);
  });

  test('in a continued run, waits for a task further up that it reads', async () => {
    const world = await startWorld(app);
    planJobs(world, () => ({ outcome: 'failed' }));
    expect((await world.run('report', { date })).tasks.cheer.skippedBecause).toContain('the value is "failed"');
    planJobs(world, () => ({ seconds: 60 }));
    expect(each(await world.run('report', { date }), 'state')).toEqual({ load: RUNS, tidy: RUNS, cheer: RUNS });
  });

  test.each([
    ['{{ params.count }} > 0', 'compare inside it'],
    ['{{ params.count > 0 }}', 'Compare with a filter'],
    ['params.count', 'give one template'],
    ['', 'give one template'],
    [() => true, 'give one template'],
    ['{{ ds }}', 'is never true or false'],
    ["{{ tasks.first.state | eq('success') }}", 'a task ends as one of succeeded'],
    ['{{ tasks.second.output.go }}', 'not upstream'],
  ])('%s is refused when the dag is defined', (when, advice) => {
    const tasks = { first: noop(), second: noop({ after: ['first'], when }) };
    expect(() => dag('bad', { params: { count: 0 }, tasks })).toThrow(advice);
  });
});
