import { expect, test } from 'vitest';
import { VirtualClock } from '../../lib/local/clock.js';

test('timers fire in order of time and then of creation, except cancelled ones', async () => {
  const clock = new VirtualClock(1000);
  const fired: string[] = [];
  const at = (ms: number, name: string) => clock.after(ms, () => fired.push(`${name}@${clock.now()}`));
  at(20, 'c');
  at(10, 'a');
  const cancel = at(10, 'never');
  at(10, 'b');
  at(31, 'later');
  cancel();
  await clock.advance(30);
  expect([fired, clock.now()]).toEqual([['a@1010', 'b@1010', 'c@1020'], 1030]);
});

test('time stands still while work is in flight', async () => {
  const clock = new VirtualClock(0);
  const release = clock.hold();
  let releasedAt = -1;
  setTimeout(() => {
    releasedAt = clock.now();
    release();
  }, 20);
  await clock.advance(1000);
  expect(releasedAt).toBe(0);
});

test('runUntil stops at the instant its condition holds, or fails at its limit', async () => {
  const clock = new VirtualClock(0);
  let done = false;
  clock.after(500, () => {
    done = true;
  });
  clock.after(900, () => {});
  await clock.runUntil(async () => done);
  expect(clock.now()).toBe(500);
  await expect(clock.runUntil(() => false, { limitMs: 100 })).rejects.toThrow('within 100 ms');
});
