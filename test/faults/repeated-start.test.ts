import { expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '../../lib/model/time/time.js';
import { judge } from './judge/judge.js';
import { TASKS } from './kinds/index.js';
import { FAULTS } from './rig/faults.js';
import { openRig } from './rig/rig.js';
import { buildStack } from './rig/stack.js';
import { DAYS } from './scenarios.js';

test('a rerun is applied once, though Lambda repeats its request after a later start of the run', async () => {
  const [date, inTheWay] = DAYS;
  const stack = buildStack({ dags: [{ id: 'd', tasks: { a: TASKS.snowflake() } }] });
  const rig = await openRig(stack, { plan: (owner) => ({ seconds: owner.includes(inTheWay) ? 20 : 0 }) });
  onTestFinished(() => rig.close().then(stack.remove));
  await rig.start('d', date);
  await rig.quiet();
  await rig.start('d', inTheWay);
  await rig.seconds(1);

  let tries = 0;
  rig.disturb = (call, forward) => {
    if (!call.payload?.input?.rerun) return forward();
    return ++tries === 1 ? FAULTS['lose the reply'](rig, call, forward) : call.sleep(MINUTE).then(forward);
  };
  await rig.start('d', date, { rerun: true });
  await rig.seconds(1);
  await rig.start('d', date);

  await rig.quiet();
  expect(judge(rig.evidence())).toEqual([]);
  expect(tries).toBe(2);
  expect(rig.ledger.jobs.filter(({ owner }) => owner.includes(date))).toHaveLength(2);
});
