import { AwsError } from '../../../lib/local/engine.js';
import { SECOND } from '../../../lib/model/time/time.js';
import { brokenBackfills, judge } from '../judge/judge.js';
import { seeded } from '../random.js';
import { describeCall, FAULTS } from '../rig/faults.js';
import { openRig, START } from '../rig/rig.js';
import { DAYS, TICK } from '../scenarios.js';
import { POOL, SHORT_TIMEOUT } from './random-dags.js';

const SEEDS_PER_STACK = 10;

const refusal = (name, more) => new AwsError(name, 'A fault that was asked for.', more);
const conflict = (call) =>
  call.action === 'PutItem'
    ? refusal('TransactionConflictException')
    : refusal('TransactionCanceledException', { fields: { CancellationReasons: [{ Code: 'TransactionConflict' }] } });

/** Each gives the error that a call meets while the outage lasts, if it meets one. */
const AWS_OUTAGES = [
  (call) => call.service === 'dynamodb' && refusal('ThrottlingException'),
  (call) => call.service === 'states' && refusal('ThrottlingException'),
  (call) => call.kind === 'aws' && refusal('InternalFailure', { status: 500 }),
  (call) => call.kind === 'invoke' && refusal('TooManyRequestsException', { status: 429 }),
  (call) => call.kind === 'event' && refusal('InternalFailure', { status: 500 }),
];
const VENDOR_OUTAGES = [
  { kind: 'status', status: 503 },
  { kind: 'status', status: 502, when: 'after' },
  { kind: 'status', status: 429, retryAfterSeconds: 20 },
  { kind: 'status', status: 401 },
  { kind: 'html' },
];

/** What people and the weather do. Each is given the rig, a dag and one of its dates. */
function actionsOf(rig, { pick, chance }, outages, redeploy) {
  const lasting = (end) => rig.clock.after((chance(0.01) ? 4000 : pick([2, 10, 40, 150])) * SECOND, end);
  const someExecution = (machine, status) => pick(rig.executions(machine, status))?.executionArn;
  return {
    start: (dag, date) => rig.start(dag, date),
    rerun: (dag, date) => rig.start(dag, date, chance(0.7) ? { rerun: true } : { rerunFrom: 'a' }),
    async tick() {
      await rig.clock.advance(Math.max(0, Date.parse(TICK) - rig.clock.now()));
    },
    backfill: (dag) =>
      rig.backfill(dag, DAYS.slice(0, pick([1, 2, 2])), {
        reprocess: pick(['none', 'failed', 'completed']),
        maxActiveRuns: pick([1, 2]),
      }),
    cancel: (dag, date) => rig.cancel(dag, date),
    async stop(dag) {
      const arn = someExecution(pick([`dag-${dag}`, `dag-${dag}`, 'backfill']), 'RUNNING');
      // The execution may own any date, and a backfill's any dag.
      for (const { id } of arn?.includes('backfill') ? rig.dags : []) rig.note('stop', id);
      if (arn) await rig.stop(arn, dag);
    },
    async redrive(dag) {
      const arn = someExecution(`dag-${dag}`, 'FAILED') ?? someExecution(`dag-${dag}`, 'ABORTED');
      if (arn) await rig.redrive(arn, dag);
    },
    crash: () => rig.crash(someExecution('', 'RUNNING')),
    changeBackfill: (dag) => rig.changeBackfill(dag, pick(['pause', 'resume', 'cancel'])),
    redeploy,
    expireTokens() {
      for (const vendor of Object.values(rig.vendors)) vendor.expireTokens();
    },
    awsOutage() {
      const outage = pick(AWS_OUTAGES);
      outages.add(outage);
      lasting(() => outages.delete(outage));
    },
    vendorOutage() {
      const [operation, fault] = [pick(['any', 'any', 'submit', 'find', 'cancel']), pick(VENDOR_OUTAGES)];
      const armed = Object.values(rig.vendors).map((vendor) => vendor.fault(operation, fault, Infinity));
      lasting(() => Promise.all(armed.map((each) => each.release())));
    },
  };
}

const FIRST_ACTIONS = ['start', 'start', 'start', 'start', 'start', 'start', 'backfill', 'tick'];
const LATER_ACTIONS = [
  ...['start', 'start', 'rerun', 'rerun', 'cancel', 'cancel', 'stop', 'stop', 'redrive', 'crash', 'crash', 'backfill'],
  ...['changeBackfill', 'redeploy', 'expireTokens', 'awsOutage', 'vendorOutage', 'vendorOutage'],
];

function planFor(seed, dags) {
  return (owner, number) => {
    const { pick, chance } = seeded(seed, owner, number);
    const [dag, , task] = owner.split(' ');
    const settings = dags.find(({ id }) => id === dag).tasks.find(({ id }) => id === task)?.settings;
    const hangs = settings?.timeoutSeconds === SHORT_TIMEOUT && chance(0.4);
    const seconds = hangs ? 3 * SHORT_TIMEOUT : pick([0, 0, 2, 25, 55]);
    return { seconds, outcome: chance(0.2) ? 'failed' : 'succeeded', pendingSeconds: pick([0, 5]) };
  };
}

function vendorsFor({ pick }) {
  const resend = pick(['join', 'runAgain']);
  return {
    airbyte: { tokenSeconds: pick([60, 900]) },
    snowflake: {
      auth: pick(['token', 'oauth']),
      resendWhileRunning: resend,
      resendAfterFailure: resend,
      historyLagSeconds: pick([0, 10]),
    },
    databricks: { auth: pick(['token', 'client']), cancelSeconds: pick([0, 3]), repairLagSeconds: pick([0, 5]) },
  };
}

/** Plays the schedule that a seed stands for. Gives the broken promises, and a line for each thing that happened. */
export async function playSchedule(pool, seed) {
  const [people, weather, network] = ['people', 'weather', 'network'].map((stream) => seeded(seed, stream));
  const stack = (version) => pool.get(Math.floor(seed / SEEDS_PER_STACK) % POOL, version);
  const { dags } = stack(0);
  const later = Array.from({ length: people.between(1, 4) }, () => people.pick(LATER_ACTIONS));
  const names = [people.pick(FIRST_ACTIONS), ...later];
  const ticks = names[0] === 'tick';
  const rig = await openRig(stack(0), {
    seed,
    ticks,
    latency: () => (network.chance(0.05) ? network.between(100, 1500) : network.between(5, 60)),
    plan: planFor(seed, dags),
    vendors: vendorsFor(people),
  });
  const trace = [];
  const log = (text) => trace.push(`${((rig.clock.now() - START) / SECOND).toFixed(3)} ${text}`);
  const outages = new Set();
  const odds = weather.pick([0.01, 0.03, 0.08]);
  let faults = 0;

  rig.disturb = (call, forward) => {
    const writes = /Put|Transact/.test(call.action ?? '');
    const error = [...outages].map((outage) => outage(call)).find(Boolean);
    // Most calls are reads, and most of what can go wrong is at a write or a submit.
    const struck = faults < 5 && weather.chance(writes || call.method === 'POST' ? 3 * odds : odds / 2);
    const fault = !error && struck && weather.pick([...Object.keys(FAULTS), ...(writes ? ['conflict'] : [])]);
    log(describeCall(call) + (error || fault ? ` <- ${error?.name ?? fault}` : ''));
    if (error) throw error;
    if (!fault) return forward();
    faults++;
    if (fault === 'conflict') throw conflict(call);
    return FAULTS[fault](rig, call, forward);
  };

  try {
    const actions = actionsOf(rig, people, outages, () => rig.deploy(stack(1)));
    const problems = [];
    for (const { id } of ticks ? dags : []) rig.note('start', id, [TICK]);
    for (const name of names) {
      const [dag, date] = [
        people.pick([dags[0], ...dags]).id,
        people.chance(0.75) ? (ticks ? TICK : DAYS[0]) : DAYS[1],
      ];
      log(`=== ${name} ${dag} ${date}`);
      await actions[name](dag, date);
      // Counting calls puts the next action between any two of them.
      const [calls, time] = [rig.calls + people.between(0, 35), rig.clock.now() + people.pick([5, 60, 200]) * SECOND];
      rig.clock.after(time - rig.clock.now(), () => {});
      await rig.until(() => rig.calls >= calls || rig.clock.now() >= time);
      if (names.includes('backfill')) problems.push(...brokenBackfills(await rig.table()));
    }
    const table = await resumedAndQuiet(rig);
    const { jobs } = rig.ledger;
    return { problems: [...problems, ...judge(rig, table)], trace, jobs, table, faults, calls: rig.calls };
  } finally {
    await rig.close();
  }
}

/** A paused backfill holds its lock on purpose, so in the end a person resumes it. */
function resumedAndQuiet(rig) {
  return rig.quiet(async ({ backfills }) => {
    for (const { dag, state } of backfills) if (state === 'paused') await rig.changeBackfill(dag, 'resume');
  });
}
