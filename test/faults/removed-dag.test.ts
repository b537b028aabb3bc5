import { expect, onTestFinished, test } from 'vitest';
import { SECOND } from '../../lib/model/time/time.js';
import { judge } from './judge/judge.js';
import { TASKS } from './kinds/index.js';
import { openRig } from './rig/rig.js';
import { buildStack } from './rig/stack.js';
import { DAYS } from './scenarios.js';

test("a sweep that began before a dag was removed does not take its machine's deletion for a stop", {
  tags: 'long',
}, async () => {
  const tasks = { a: TASKS.runNow({ pollSeconds: 1 }), b: TASKS.runNow(), c: TASKS.noop({ after: ['a'] }) };
  const [stack, next] = [
    buildStack({ dags: [{ id: 'd', tasks, maxActiveRuns: 2 }] }),
    buildStack({ label: 'v2', dags: [] }),
  ];
  const rig = await openRig(stack, { plan: () => ({ seconds: Infinity }) });
  onTestFinished(() => rig.close().then(stack.remove).then(next.remove));
  await rig.seconds(290);
  await rig.start('d', DAYS[0]);
  await rig.seconds(1);
  // Its execution keeps the machine there, and with it the execution that the deletion aborts.
  await rig.start('d', DAYS[1]);

  rig.disturb = (call, forward) => {
    if (call.kind === 'event') return call.sleep(60 * SECOND).then(forward);
    if (call.action !== 'DescribeExecution' || rig.deployed.has(next)) return forward();
    rig.later(0, async () => {
      await rig.deploy(next);
      rig.vendors.databricks.finish(rig.ledger.jobs.find(({ owner }) => owner.endsWith(' a')).id);
    });
    return call.sleep(4 * SECOND).then(forward);
  };
  await rig.quiet();

  expect(judge(rig.evidence())).toEqual([]);
  expect(rig.table().runs.map(({ error }) => error?.name)).toEqual(['DagRemoved', 'DagRemoved']);
  expect(rig.ledger.jobs.map(({ state }) => state).sort()).toEqual(['running', 'running', 'running', 'succeeded']);
});
