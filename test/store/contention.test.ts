import { expect, onTestFinished, test, vi } from 'vitest';
import { backOffAfterConflict } from '../../lib/runtime/run/contention.js';

test.each([
  { writers: 2, tookMs: 20, pauseMs: 20 },
  { writers: 100, tookMs: 20, pauseMs: 1000 },
  { writers: 100, tookMs: 0, pauseMs: 0 },
  { writers: 500, tookMs: 3000, pauseMs: 5000 },
])('among $writers writers, a lost try of $tookMs ms pauses for $pauseMs ms on average', async (each) => {
  vi.useFakeTimers({ now: each.tookMs });
  onTestFinished(() => vi.useRealTimers());

  const paused = backOffAfterConflict({ now: Date.now, random: () => 0.5 }, each.writers, 0);
  await vi.runAllTimersAsync();
  await paused;

  expect(Date.now() - each.tookMs).toBe(each.pauseMs);
});
