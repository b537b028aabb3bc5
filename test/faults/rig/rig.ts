import { VirtualClock } from '../../../lib/local/clock.js';
import { startEngine } from '../../../lib/local/engine.js';
import { HOUR, MINUTE, SECOND } from '../../../lib/model/time/time.js';
import { seeded } from '../../support/random.js';
import { heldLocks } from '../judge/rules/locks.js';
import { openDestinations } from './destinations.js';
import { fetchDirectly, seedIds } from './direct.js';
import { Journal } from './journal.js';
import { Ledger } from './ledger.js';
import { people } from './people.js';
import { connectWebhooks } from './webhooks.js';

export const START = Date.parse('2026-06-15T11:52:00Z');
const PATIENCE = 8 * HOUR;

/** What a vendor's reply comes to: an `answer`, a `refusal` of the credentials, a web `page`, or `silence`. */
function replyKind({ status, headers }) {
  if (status === 429 || status >= 500) return 'silence';
  if (status === 401) return 'refusal';
  return headers.get('content-type') === 'text/html' ? 'page' : 'answer';
}

/** One step of a task's execution: when it began, the last write at its end, and how long it then chose to wait. */
function stepOf({ state: { dag, runId, task, parkedUntil }, caller }, { waitSeconds }, at, index) {
  return { dag, runId, task, arn: caller.arn, at, index, waitSeconds, isAfterPark: at < parkedUntil };
}

/**
 * A deployed stack with its vendors, a person at the console, and a hand on every call. Each call first waits some
 * virtual milliseconds, and the clock lets one go at a time, so the seed decides how invocations interleave.
 */
export async function openRig(stack, options) {
  const { seed = 1, latency = () => 10, plan, vendors: behaviour = {}, ticks = false, sockets = true } = options;
  const clock = new VirtualClock(START, { ignoresRealTime: true });
  const now = () => clock.now();
  const [ledger, journal] = [new Ledger(plan, now), new Journal()];
  await ledger.openAccounts(stack.dags, behaviour);
  const destinations = await openDestinations(stack, now);
  const destinationAt = (url) => Object.values(destinations).find((each) => url.startsWith(`${each.url}/`));
  const undo = [seedIds(seeded(seed, 'ids'))];
  if (!sockets) undo.push(fetchDirectly((url) => destinationAt(url) ?? ledger.accountAt(url).standIn));
  const versions = [{ ...stack, at: START }];
  /** What was updated first, in each deployment that came in two halves. */
  const halfway = [];
  const [steps, deployedAt] = [[], []];
  /** For each time that a rule matched an event, whether it was handed over to the rule's target. */
  const routed = new Map();
  const invocations = new Map();
  const underWay = new Set();
  const [tokens, waited] = [new Set(), new Set()];
  let inFlight = 0;
  let isDozing = false;

  async function track(work) {
    inFlight++;
    try {
      return await work();
    } finally {
      inFlight--;
    }
  }

  /** An invocation's first call is made at the instant that it begins, and so under the version that it runs. */
  function invocationOf({ caller: { invocationId: id }, invokedWith: event }) {
    if (id && !invocations.has(id)) invocations.set(id, { at: now(), version: versions.at(-1), event, replies: [] });
    return invocations.get(id);
  }

  async function deliver(call, account, sent, forward) {
    if (call.kind === 'event') routed.get(call).isHandedOver = true;
    if (call.kind === 'invoke') person.heard(call.caller.executionArn);
    if (call.payload?.op === 'park') rig.parks++;
    // A run's execution that is woken early just waits again, so once is enough.
    if (call.payload?.op === 'park' || (call.payload?.op === 'await' && !waited.has(call.payload.caller.arn))) {
      tokens.add(call.payload.token);
      waited.add(call.payload.caller.arn);
    }
    if (account) return ledger.deliver(account, call, sent, forward);
    const began = now();
    const reply = await forward();
    if (call.payload?.op === 'step') steps.push(stepOf(call.payload, reply.payload, began, journal.index));
    if (call.service === 'dynamodb') journal.add(call, sent.by, now());
    return reply;
  }

  async function intercept(call, forward) {
    if (call.kind === 'tick' && call.target === 'relatch-recovery' && isDozing && hasNothingToSweep()) return undefined;
    if (call.kind === 'event') routed.set(call, { id: call.event?.id });
    const [by, account] = [invocationOf(call), ledger.accountFor(call)];
    const sent = { by, at: now(), index: journal.index + 0.5, ...(account && journal.workOf(by)) };
    const send = () => deliver(call, account, sent, forward);
    const invocation = call.kind === 'invoke' && { name: call.functionName, again: () => track(send) };
    inFlight++;
    try {
      await call.sleep(latency());
      rig.calls++;
      if (invocation) underWay.add(invocation);
      const reply = await rig.disturb(call, send);
      if (call.kind === 'fetch' || call.kind === 'account') by.replies.push(replyKind(reply));
      return reply;
    } finally {
      underWay.delete(invocation);
      inFlight--;
    }
  }

  const secretAt = (id) => ledger.accounts.find(({ secret }) => id.endsWith(`/${secret}`))?.standIn.credentials;
  const engine = await startEngine({
    assemblyDir: stack.folder,
    clock,
    random: seeded(seed).next,
    secrets: (id) => JSON.stringify(destinations[id.split('/').at(-1)]?.credentials ?? secretAt(id)),
    schedules: ({ name }) => ticks || name.endsWith('-sweep'),
    // Beyond these, a container would be added by real time.
    eagerContainers: Infinity,
    intercept,
    play(attempt) {
      const { vendor, standIn } = ledger.accounts.find(({ vendor }) => vendor.play);
      return vendor.play(standIn, attempt, clock);
    },
    ...options.engine,
  });
  Object.assign(ledger, { engine, clock, journal });
  const person = people({ engine, clock, track });
  const isIdle = () => inFlight === 0 && rig.executions('', 'RUNNING').length === 0;
  /** A paused backfill holds its lock, and needs no sweep. */
  const hasNothingToSweep = () => isIdle() && heldLocks({ ...journal.table, backfillLocks: [] }).length === 0;

  const rig = {
    ...person,
    clock,
    engine,
    ledger,
    destinations,
    calls: 0,
    parks: 0,
    disturb: (_call, forward) => forward(),
    /** When calls were made to fail, as `{of, from, to}`, where `of` is `aws` or `vendor`. */
    outages: [],
    /** When each call was given a fault. */
    faults: [],
    /** The stand-in of each vendor's first account. */
    get vendors() {
      const first = ledger.accounts.filter(({ number }) => number === 0);
      return Object.fromEntries(first.map(({ vendor, standIn }) => [vendor.name, standIn]));
    },

    /** Deploys a version, or `only` its `functions` or its `machines`. */
    async deploy(next, only) {
      await ledger.openAccounts(next.dags, behaviour);
      deployedAt.push(now());
      await engine.deploy(next.folder, { only });
      if (only !== 'machines' && versions.at(-1).label !== next.label) versions.push({ ...next, at: now() });
      rig.deployed.add(next);
      if (only) halfway.push(only);
    },
    deployed: new Set([stack]),
    /** Does something after a while. The clock stands still for it, and the rig is not quiet before. */
    later: (ms, work) =>
      track(() => new Promise((resolve) => clock.after(ms, () => resolve(work().finally(clock.hold()))))),
    /** Delivers a call after a while, to a caller that is no longer listening. */
    meanwhile: (ms, forward) =>
      track(() => new Promise((resolve) => clock.after(ms, resolve)).then(forward)).catch(() => {}),
    mayHaveParked: () => tokens.size > 0,
    /** Answers every task token that has been handed out since the last time, whatever its task waits for. */
    wakeEveryone() {
      const headers = { 'x-amz-target': 'AWSStepFunctions.SendTaskSuccess' };
      for (const taskToken of [...tokens]) {
        tokens.delete(taskToken);
        // Not awaited: the clock must move for this call, and an interceptor that waits here would hold it still.
        track(() => engine.request({ path: '/', headers, body: JSON.stringify({ taskToken, output: '{}' }) })).catch(
          () => {},
        );
      }
    },
    /** Runs a second copy of each invocation of the function that is under way. */
    double: (name) => Promise.all([...underWay].filter((each) => each.name === name).map(({ again }) => again())),

    executions: (machine, status) =>
      engine
        .executions()
        .filter(
          (each) => each.status === (status ?? each.status) && each.stateMachineArn.includes(`:relatch-${machine}`),
        ),
    table: () => journal.table,
    until: (done) => clock.runUntil(done, { limitMs: PATIENCE }),
    /** As `until`, but gives up after a while. */
    within(seconds, done) {
      const end = now() + seconds * SECOND;
      clock.after(end - now(), () => {});
      return rig.until(() => now() >= end || done());
    },
    seconds: (count) => clock.advance(count * SECOND),
    /** Lets time pass without the sweeper's rounds, while they would have nothing to do. */
    async doze(ms) {
      isDozing = true;
      await clock.advance(ms);
      isDozing = false;
    },

    /** Waits until nothing is running or locked, or until that is hopeless. `meanwhile` is a person who looks in. */
    async quiet(meanwhile = () => {}) {
      const end = now() + PATIENCE;
      for (;;) {
        const nextLook = now() + 10 * MINUTE;
        await rig.until(() => now() >= nextLook || isIdle());
        if ((isIdle() && heldLocks(journal.table).length === 0) || now() >= end) return;
        await meanwhile(journal.table);
        await clock.advance(MINUTE);
      }
    },

    /** All that the judge is told. */
    evidence: () => ({
      versions,
      halfway,
      apps: [...rig.deployed],
      ticks,
      asked: person.asked,
      jobs: ledger.jobs,
      writes: journal.writes,
      table: journal.table,
      executions: engine.executions(),
      alerts: engine.messages.map(({ time, message }) => ({ at: time, ...JSON.parse(message) })),
      posted: stack.notify && { slack: destinations.slack.messages, pagerduty: destinations.pagerduty.alerts },
      routed: [...routed.values()],
      deadLetters: [...engine.deadLetters],
      errors: engine.errors,
      outages: rig.outages.map(({ of, from, to }) => ({ of, from, to })),
      faults: rig.faults,
      deployedAt,
      steps,
      endedAt: now(),
    }),
    async close() {
      for (const each of undo) each();
      await engine.close();
      await Promise.all(Object.values(destinations).map((standIn) => standIn.close()));
      await Promise.all(ledger.accounts.map(({ standIn }) => standIn?.close()));
    },
  };
  if (stack.webhooks) await connectWebhooks(rig, options.webhookFate);
  return rig;
}
