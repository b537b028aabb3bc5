import { randomUUID } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';

export function virtualClock() {
  let time = Date.parse('2026-03-01T10:15:00Z');
  return {
    now: () => time,
    advance(seconds) {
      time += seconds * 1000;
    },
  };
}

export async function startStandIn(StandIn, options = {}) {
  const clock = virtualClock();
  const vendor = await StandIn.start({ now: clock.now, ...options });
  onTestFinished(() => vendor.close());
  return { vendor, clock };
}

/** One attempt of a task, called as the runtime would: the request makes a round trip through JSON. */
export function attemptOf(connector, options, secret, clock, timeoutSeconds = 3600) {
  const call = {
    credentials: connector.credentials?.parse(secret),
    signal: new AbortController().signal,
    now: clock.now,
    key: randomUUID(),
    since: clock.now(),
    timeoutSeconds,
  };
  const parsed = connector.options.parse(options);
  const attempt = {
    call,
    request: undefined,
    async prepare() {
      const prepared = await connector.prepare(parsed, call);
      attempt.request = JSON.parse(JSON.stringify(prepared.request));
      return prepared;
    },
    submit: () => connector.submit(attempt.request, { ...call, resend: false }),
    resend: () => connector.submit(attempt.request, { ...call, resend: true }),
    async start() {
      await attempt.prepare();
      const submitted = await attempt.submit();
      expect(submitted.kind).toBe('started');
      return submitted.job.id;
    },
    status: (id, memo) => connector.status({ id, request: attempt.request, memo }, call),
    cancel: (id) => connector.cancel({ id, request: attempt.request }, call),
    find: async () => (await connector.find(attempt.request, call)).map((job) => job.id),
    check: (tasks = [parsed]) => connector.check(call, tasks),
    /** The next attempt, if the connector offers a repair. */
    async repair(id, nextOptions = options) {
      const next = attemptOf(connector, nextOptions, secret, clock);
      const failed = { id, request: attempt.request };
      const request = await connector.repair(failed, connector.options.parse(nextOptions), next.call);
      return request && Object.assign(next, { request: JSON.parse(JSON.stringify(request)) });
    },
  };
  return attempt;
}

/** Gives a way to set up a test in one call: a stand-in of its own, and a prepared attempt that follows its first job. */
export function attemptsAt(StandIn, connector, usualTask) {
  return async ({ task = {}, secret = {}, timeoutSeconds = undefined, plan = {}, ...options } = {}) => {
    const { vendor, clock } = await startStandIn(StandIn, { plan: () => plan, ...options });
    const given = { ...vendor.credentials, ...secret };
    const attempt = attemptOf(connector, { ...usualTask, ...task }, given, clock, timeoutSeconds);
    await attempt.prepare();
    return {
      ...attempt,
      server: vendor,
      advance: clock.advance,
      status: (memo?) => attempt.status(vendor.jobs[0].id, memo && JSON.parse(JSON.stringify(memo))),
      cancel: () => attempt.cancel(vendor.jobs[0].id),
    };
  };
}

export async function thrownBy(promise) {
  const error = await promise.then(
    (value) => expect.fail(`expected a throw, got ${JSON.stringify(value)}`),
    (thrown) => thrown,
  );
  const { name, message, persistence, noEffect, retryAfterSeconds } = error;
  return { name, message, persistence, noEffect, retryAfterSeconds };
}

export const OUTAGES = [
  { kind: 'status', status: 429 },
  { kind: 'status', status: 500 },
  { kind: 'html', status: 502 },
  { kind: 'html', status: 403 },
  { kind: 'html' },
  { kind: 'reset' },
];
