import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { learnDuration, pollDelay } from '../../lib/model/job/polling.js';
import { seededRandom } from '../support/random.js';
import { logNormal, referenceMonth, simulatePolling, workload } from './polling-simulation.js';

describe.each([1, 2, 3])('polling with seed %i', (seed) => {
  it('beats a 60 s interval on both calls and delay over the reference month', { tags: 'long' }, () => {
    const random = seededRandom(seed);
    const figures = simulatePolling(referenceMonth(random), random);
    expect(figures.jobs).toBe(13_800);
    expect(figures.meanCalls).toBeLessThan(9.3);
    expect(figures.meanDelay).toBeLessThan(16.5);
    expect(figures.longestDelay).toBeLessThan(300);
  });

  it.each([1, 10, 29])('notices jobs of about %i s within 3 s', (median) => {
    const random = seededRandom(seed);
    const tasks = workload(20, 30, () => logNormal(random, median));
    const figures = simulatePolling(tasks, random);
    expect(figures.meanDelay).toBeLessThan(3);
    expect(figures.meanCalls).toBeLessThan(6);
  });

  it('beats a 60 s interval on a task with two usual durations', () => {
    const random = seededRandom(seed);
    const tasks = workload(10, 100, () => logNormal(random, random() < 0.5 ? 120 : 1200));
    const figures = simulatePolling(tasks, random);
    const fixed = simulatePolling(tasks, random, { pollSeconds: 60 });
    expect(figures.meanCalls).toBeLessThan(fixed.meanCalls);
    expect(figures.meanDelay).toBeLessThan(fixed.meanDelay);
  });

  it.each([
    [1200, 120],
    [200, 20],
    [120, 1200],
    [30, 300],
  ])('follows a task that goes from %i s to %i s', (before, after) => {
    const random = seededRandom(seed);
    const tasks = workload(20, 50, (job) => logNormal(random, job < 20 ? before : after));
    const firstTen = tasks.map((jobs) => jobs.slice(0, 30));
    const surprised = simulatePolling(firstTen, random, { skip: 20 });
    expect(surprised.meanCalls).toBeLessThan(22);
    expect(surprised.meanDelay).toBeLessThan(45);
    expect(surprised.longestDelay).toBeLessThan(300);

    const settled = simulatePolling(tasks, random, { skip: 40 });
    const unchanged = workload(20, 50, () => logNormal(random, after));
    const usual = simulatePolling(unchanged, random, { skip: 40 });
    expect(settled.meanCalls).toBeLessThan(usual.meanCalls * 1.2);
    expect(settled.meanDelay).toBeLessThan(usual.meanDelay * 1.4);
  });
});

describe('pollDelay', () => {
  it('is whole seconds from 1 to 300, whatever the history', () => {
    const seconds = fc.double({ min: 0, max: 31 * 86_400, noNaN: true });
    const state = fc.record({
      elapsedSeconds: fc.oneof(seconds, fc.constant(-2)),
      durations: fc.array(seconds, { maxLength: 20 }),
      random: fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true }),
    });
    fc.assert(
      fc.property(state, (each) => {
        const delay = pollDelay(each);
        return Number.isInteger(delay) && delay >= 1 && delay <= 300;
      }),
      { seed: 3, numRuns: 1000 },
    );
  });

  it('waits long before the usual finish, briefly around it, and longer again after it', () => {
    const at = (elapsedSeconds) => pollDelay({ elapsedSeconds, durations: [580, 600, 620, 590, 610], random: 0 });
    expect(at(600)).toBeLessThan(at(100) / 4);
    expect(at(600)).toBeLessThan(at(3000) / 4);
  });

  it('spreads out jobs that started together, even at the longest wait', () => {
    const durations = Array(20).fill(7200);
    const delays = Array.from({ length: 50 }, (_, job) =>
      pollDelay({ elapsedSeconds: 0, durations, random: job / 50 }),
    );
    expect(new Set(delays).size).toBeGreaterThan(40);
  });
});

describe('learnDuration', () => {
  it('adds the middle of the last two checks and keeps the latest 20', () => {
    const durations = Array.from({ length: 20 }, (_, index) => index + 1);
    expect(learnDuration(durations, { lastActiveSeconds: 90, noticedSeconds: 110 })).toEqual([
      ...durations.slice(1),
      100,
    ]);
  });

  it('learns nothing from a job that was noticed long after an outage', () => {
    expect(learnDuration([60], { lastActiveSeconds: 30, noticedSeconds: 7200 })).toEqual([60]);
  });
});
