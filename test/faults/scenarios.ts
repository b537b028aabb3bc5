import { FROM_OUTPUT } from './judge/lists.js';
import { TASKS } from './kinds/index.js';
import { EVERY_ALERT, NOTIFY } from './rig/destinations.js';
import { describeCall } from './rig/faults.js';

// `before` and `play` are what people do. Each call from `play` on is a crash point, if `only` lets it be. `jobs` and
// `runs` are what must come of it whatever the fault: each task's jobs in the ledger, and each run's state. `next`
// gives a second version of the app, which both are handed to deploy. With `byDay`, runs are named by their day, because
// a race decides their time. `orElse` lists other ends that a fault may rightly lead to.

export const DAYS = ['01', '02', '03', '04'].map((day) => `2026-03-${day}T12:00:00Z`);
const [FIRST, SECOND, THIRD] = DAYS;
export const TICK = '2026-06-15T12:00:00Z';

const QUICK = { seconds: 2 };
const AT_ONCE = { seconds: 0 };
const ENDLESS = { seconds: Infinity };
const failsFirst = (_owner, number) => ({ ...QUICK, outcome: number === 1 ? 'failed' : 'succeeded' });
const endlessFirst = (_owner, number) => (number === 1 ? ENDLESS : AT_ONCE);
const settings = { pollSeconds: 30, retryDelaySeconds: 5 };

const running = (rig) => rig.ledger.jobs.filter(({ state }) => state === 'running');
const owning = (rig, machine) => rig.executions(machine, 'RUNNING').at(-1).executionArn;

async function startAndWait(rig) {
  await rig.start('d', FIRST);
  await rig.until(() => running(rig).length > 0);
  await rig.seconds(1);
}

async function runToItsEnd(rig) {
  await rig.start('d', FIRST);
  await rig.quiet();
}

function finishJobs(rig) {
  for (const { vendor, id } of running(rig)) rig.vendors[vendor].finish(id);
}

function scenario(group, tasks, { schedule, ...more } = {}) {
  return {
    group,
    dags: [{ id: 'd', tasks, defaults: settings, ...(schedule && { schedule }) }],
    plan: () => QUICK,
    play: (rig) => rig.start('d', FIRST),
    jobs: { [`${FIRST} a`]: ['succeeded'] },
    runs: { [FIRST]: 'succeeded' },
    ...more,
  };
}

/** The control function's calls are the same for every connector, and are crash points of the runs below. */
const ofJob = (call) => call.caller.name === 'relatch-job';
const connector = (task, more) => scenario('connector', { a: task }, { only: ofJob, ...more });
/** A runner that dies fails its attempt, as it should. So its own calls meet their faults in the soak. */
const upToTheRunner = (call) => ofJob(call) || call.caller.kind === 'queue';
/** The Postgres function may die anywhere, and that too must cost nothing. */
const upToPostgres = (call) => upToTheRunner(call) || call.caller.name === 'relatch-postgres';
/** Lambda may drop a request. The code must then run once all the same, in an attempt that costs no retry. */
const ownCode = (task) =>
  scenario(
    'code',
    { a: task },
    {
      only: upToTheRunner,
      jobsAfter: { 'die before at queue invoke run #1': { [`${FIRST} a`]: ['never began', 'succeeded'] } },
    },
  );
const retried = { plan: failsFirst, jobs: { [`${FIRST} a`]: ['failed', 'succeeded'] } };
const committedOnce = { plan: failsFirst, jobs: { [`${FIRST} a`]: ['failed'] }, runs: { [FIRST]: 'failed' } };
const resends = (outcome) => ({ snowflake: { resendWhileRunning: outcome, resendAfterFailure: outcome } });

const stopped = (task, more) =>
  scenario(
    'run',
    { a: task },
    {
      plan: () => ENDLESS,
      before: startAndWait,
      async play(rig) {
        await rig.stop(owning(rig, 'dag'));
      },
      jobs: { [`${FIRST} a`]: ['cancelled'] },
      runs: { [FIRST]: 'cancelled' },
      ...more,
    },
  );

const each = (dates, value, suffix = '') => Object.fromEntries(dates.map((date) => [date + suffix, value]));

/** The job machine and its function do in a backfill what they do in any run. */
const outsideJobs = (call) =>
  !ofJob(call) && !(call.caller.kind === 'stateMachine' && call.functionName === 'relatch-job');
const backfill = (more) =>
  scenario(
    'backfill',
    { a: TASKS.snowflake() },
    { schedule: '0 12 * * *', only: outsideJobs, plan: () => AT_ONCE, ...more },
  );

const cancelledBackfill = (cancel) =>
  backfill({
    plan: () => ENDLESS,
    async before(rig) {
      await rig.backfill('d', [FIRST, SECOND]);
      await rig.until(() => running(rig).length > 0);
      await rig.seconds(20);
    },
    async play(rig) {
      await cancel(rig);
    },
    jobs: { [`${FIRST} a`]: ['cancelled'] },
    runs: { [FIRST]: 'cancelled' },
    backfills: ['cancelled'],
  });

/** A run of the second date comes while the first date's job runs, and its task must wait for that job's end. */
const waitsForFirst = (task, { pools, ...more } = {}) => {
  const { dags, ...rest } = scenario(
    'waiting',
    { a: task },
    {
      props: { pools },
      plan: (owner) => (owner.includes(FIRST) ? ENDLESS : AT_ONCE),
      before: startAndWait,
      async play(rig) {
        await rig.start('d', SECOND);
        await rig.seconds(3);
        finishJobs(rig);
      },
      jobs: each([FIRST, SECOND], ['succeeded'], ' a'),
      runs: each([FIRST, SECOND], 'succeeded'),
      ...more,
    },
  );
  return { ...rest, dags: dags.map((dag) => ({ ...dag, maxActiveRuns: 2 })) };
};

/** The second date gives up the dag's only slot, because the first has failed, until a person does `mend`. */
const mendedPast = (mend, jobsOfFirst) =>
  scenario(
    'run',
    { a: TASKS.runNow({ dependsOnPast: true }) },
    {
      only: outsideJobs,
      plan: (owner, number) => (owner.includes(FIRST) ? failsFirst(owner, number) : AT_ONCE),
      before: runToItsEnd,
      async play(rig) {
        await rig.start('d', SECOND);
        await rig.until(() => rig.table().runs.some(({ waitsForPast }) => waitsForPast));
        await mend(rig);
      },
      jobs: { [`${FIRST} a`]: jobsOfFirst, [`${SECOND} a`]: ['succeeded'] },
      runs: each([FIRST, SECOND], 'succeeded'),
    },
  );

const pooled = (options) => TASKS.runNow({ pool: 'p', ...options });

/** The first job ends only once the second has begun, which the deployment must allow. */
const poolChange = (task, pools) =>
  waitsForFirst(pooled({ pollSeconds: 600 }), {
    pools: { p: 1 },
    next: ({ dags }) => ({ pools, dags: dags.map((dag) => ({ ...dag, tasks: { a: task } })) }),
    async before(rig) {
      await startAndWait(rig);
      await rig.start('d', SECOND);
      await rig.seconds(400);
    },
    async play(rig, next) {
      await rig.deploy(next);
      await rig.until(() => rig.ledger.jobs.length > 1);
      finishJobs(rig);
    },
  });

const hasFailed = (rig) => rig.table().tasks.some(({ state }) => state === 'failed');

/** A person acts on the task `a`, while the job of `b` runs on until `a` is done with. */
const besideAnother = (planOfA, { before, act, jobs, state }) =>
  scenario(
    'run',
    { a: TASKS.runNow(), b: TASKS.runNow({ durable: false }), last: TASKS.noop({ after: ['a'] }) },
    {
      only: outsideJobs,
      plan: (owner, number) => (owner.endsWith(' a') ? planOfA(owner, number) : { seconds: 100 }),
      before,
      play: act,
      jobs: { [`${FIRST} a`]: jobs, [`${FIRST} b`]: ['succeeded'] },
      runs: { [FIRST]: state },
    },
  );

/** The dag `d` has this one task, and the dag `other` runs the job. */
function withOtherDag(task, more, job = TASKS.runNow()) {
  const { dags, ...rest } = scenario('run', { other: task }, more);
  return { ...rest, dags: [...dags, { id: 'other', defaults: settings, tasks: { a: job } }] };
}

/** The calls that store, publish or post an alert. A fault at a read comes to the same as one before the next write. */
const isAboutAlerts = (call) =>
  !/^(Get|Query)/.test(call.action ?? '') &&
  /alert|deliver|Publish|slack|pagerduty/.test(
    JSON.stringify([call.action, call.input, call.payload, call.invokedWith]),
  );
function alerting(more, options) {
  const tasks = { a: TASKS.runNow({ retries: 1, ...options }) };
  const { dags, ...rest } = scenario('run', tasks, {
    schedule: '0 12 * * *',
    props: NOTIFY,
    only: isAboutAlerts,
    ...more,
  });
  return { ...rest, dags: dags.map((dag) => ({ ...dag, ...EVERY_ALERT })) };
}

/** A job that fails after 20 seconds, long before its task would poll. */
const announced = (fate) =>
  scenario(
    'waiting',
    { a: TASKS.runNow({ pollSeconds: 290 }) },
    {
      props: { webhooks: true },
      webhookFate: () => fate,
      only: (call) => ofJob(call) || /webhook|park/.test(describeCall(call)),
      plan: () => ({ seconds: 20, outcome: 'failed' }),
      jobs: { [`${FIRST} a`]: ['failed'] },
      runs: { [FIRST]: 'failed' },
    },
  );

const TODAY = TICK.slice(0, 10);
const untilTick = (rig, less) => rig.clock.advance(Date.parse(TICK) - rig.clock.now() - less);

/** The daily dag `d` is moved from one hour to another, and today must run once. */
const moved = (from, to, more) =>
  backfill({
    group: 'moves',
    schedule: `0 ${from} * * *`,
    next: ({ dags }) => ({ dags: dags.map((dag) => ({ ...dag, schedule: `0 ${to} * * *` })) }),
    ticks: true,
    byDay: true,
    jobs: { [`${TODAY} a`]: ['succeeded'] },
    runs: { [TODAY]: 'succeeded' },
    ...more,
  });

/** Today's date of a backfill under the old schedule gets its turn this long before the new schedule's tick. */
const racingBackfill = (ms) =>
  moved(11, 12, {
    async before(rig, next) {
      await rig.backfill('d', [TODAY], { paused: true });
      await rig.seconds(10);
      await rig.deploy(next);
      await untilTick(rig, 1000);
    },
    async play(rig) {
      await untilTick(rig, ms);
      await rig.changeBackfill('d', 'resume');
      await rig.seconds(2);
    },
    backfills: ['succeeded'],
  });

function triggerAtTick() {
  const { dags, ...rest } = withOtherDag(TASKS.triggerDag({ dag: 'other' }), {
    group: 'moves',
    ticks: true,
    byDay: true,
    plan: () => AT_ONCE,
    before: (rig) => untilTick(rig, 150),
    async play(rig) {
      await rig.start('d', TODAY);
      await rig.seconds(2);
    },
    jobs: { [`${TODAY} a`]: ['succeeded'] },
    runs: { [TODAY]: 'succeeded' },
  });
  return { ...rest, dags: dags.map((dag) => ({ ...dag, schedule: dag.id === 'd' ? '0 6 * * *' : '0 12 * * *' })) };
}

const mapped = (forEach, options) => TASKS.runNow({ forEach, maxActiveItems: 2, ...options });
const itemJobs = (jobs) => Object.fromEntries(Object.entries(jobs).map(([id, states]) => [`${FIRST} ${id}`, states]));
const GOOD = ['succeeded'];
/** The first two are too long to share one of the chunks in which a list is stored. */
const LONG_LIST = ['p'.repeat(8100), 'q'.repeat(8100), 'r'];

async function startItemsAndWait(rig, jobs) {
  await rig.start('d', FIRST);
  await rig.until(() => rig.ledger.jobs.length === jobs);
  await rig.seconds(1);
}

const startedBy = (source, number, more) => {
  const happenedAt = Date.parse(FIRST);
  const send = (rig) => rig.sendEvent('d', { number, happenedAt });
  return scenario(
    'events',
    {},
    {
      dags: [{ id: 'd', defaults: settings, startOn: [source], tasks: { a: TASKS.runNow() } }],
      only: (call) => call.caller.name === 'relatch-events' || call.functionName === 'relatch-events',
      plan: () => AT_ONCE,
      play: send,
      jobs: { [`${FIRST}_key a`]: GOOD },
      runs: { [`${FIRST}_key`]: 'succeeded' },
      ...more?.(send),
    },
  );
};

export const SCENARIOS = {
  Airbyte: connector(TASKS.airbyte({ retries: 1 }), retried),
  'Snowflake, where a resend runs again': connector(TASKS.snowflake({ retries: 1 }), {
    ...retried,
    vendors: resends('runAgain'),
  }),
  'Snowflake, where a resend joins the first': connector(TASKS.snowflake({ retries: 1 }), {
    ...retried,
    vendors: resends('join'),
  }),
  'Databricks run-now': connector(TASKS.runNow()),
  'Databricks submit': connector(TASKS.submitRun()),
  'Databricks repair': connector(TASKS.runNow({ retries: 1, repair: true }), retried),
  'dbt Cloud': connector(TASKS.dbt({ retries: 1 }), retried),
  Fivetran: connector(TASKS.fivetran({ retries: 1 }), retried),
  'Fivetran, with no history and a rescheduled sync': connector(TASKS.fivetran(), {
    plan: () => ({ seconds: 100, reschedule: { afterSeconds: 1, forSeconds: 10 } }),
    vendors: { fivetran: { history: false } },
    // The baseline never triggers a sync again, so it cannot finish this even without a fault.
    withoutBaseline: true,
  }),
  'A state machine': connector(TASKS.stepFunction()),
  'An ECS task': connector(TASKS.ecs({ retries: 1 }), retried),
  'A Glue job': connector(TASKS.glue({ retries: 1 }), retried),
  'Your own code': ownCode(TASKS.runCode({ retries: 0 })),
  'Python on Fargate': scenario('code', { a: TASKS.runPython({ retries: 0 }) }, { only: ofJob }),
  'Python on Lambda': scenario('code', { a: TASKS.runPythonOnLambda({ retries: 0 }) }, { only: ofJob }),
  'Python that skips its task': scenario(
    'code',
    { a: TASKS.runPython({ retries: 1, fails: 'skip' }) },
    { only: ofJob, jobs: { [`${FIRST} a`]: ['failed'] } },
  ),
  'Python that fails for good': scenario(
    'code',
    { a: TASKS.runPython({ retries: 1, fails: 'final' }) },
    { only: ofJob, jobs: { [`${FIRST} a`]: ['failed'] }, runs: { [FIRST]: 'failed' } },
  ),
  'A shell command': scenario('code', { a: TASKS.runShell({ retries: 0 }) }, { only: ofJob }),
  'dbt Core': scenario('code', { a: TASKS.dbtCore({ retries: 0 }) }, { only: ofJob }),
  'A container': scenario('code', { a: TASKS.runContainer({ retries: 0 }) }, { only: ofJob }),
  'A Lambda function': ownCode(TASKS.lambdaInvoke({ retries: 0 })),
  'SQL on Postgres': scenario('code', { a: TASKS.postgres({ retries: 0, pollSeconds: 20 }) }, { only: upToPostgres }),
  'A failed check on Postgres': scenario(
    'code',
    { a: TASKS.postgresCheck({ retries: 1, pollSeconds: 20, isTrue: false }) },
    { only: upToPostgres, jobs: { [`${FIRST} a`]: ['failed'] }, runs: { [FIRST]: 'failed' } },
  ),

  'A clean run': scenario('run', { a: TASKS.snowflake() }, { plan: () => AT_ONCE }),
  'A run that fails twice and alerts': scenario(
    'run',
    { a: TASKS.runNow({ retries: 1 }) },
    {
      plan: () => ({ outcome: 'failed' }),
      jobs: { [`${FIRST} a`]: ['failed', 'failed'] },
      runs: { [FIRST]: 'failed' },
    },
  ),
  'A retry, a failure and a recovery, told to Slack and PagerDuty': alerting({
    plan: (_owner, number) => ({ ...AT_ONCE, outcome: number <= 2 ? 'failed' : 'succeeded' }),
    async play(rig) {
      await rig.start('d', FIRST);
      await rig.quiet();
      await rig.start('d', FIRST);
    },
    jobs: { [`${FIRST} a`]: ['failed', 'failed', 'succeeded'] },
  }),
  'A late run': alerting({ plan: () => ({ seconds: 800 }) }, { pollSeconds: 900 }),
  "A backfill's summary": alerting(
    {
      plan: () => ({ ...AT_ONCE, outcome: 'failed' }),
      play: (rig) => rig.backfill('d', [FIRST, FIRST]),
      jobs: { [`${FIRST} a`]: ['failed'] },
      runs: { [FIRST]: 'failed' },
      backfills: ['failed'],
    },
    { retries: 0 },
  ),
  'A queued run': scenario(
    'run',
    { a: TASKS.snowflake() },
    {
      only: outsideJobs,
      plan: (owner) => (owner.includes(FIRST) ? ENDLESS : AT_ONCE),
      before: startAndWait,
      async play(rig) {
        await rig.start('d', SECOND);
        await rig.seconds(5);
        finishJobs(rig);
      },
      jobs: each([FIRST, SECOND], ['succeeded'], ' a'),
      runs: each([FIRST, SECOND], 'succeeded'),
    },
  ),
  'A run stopped in the console': stopped(TASKS.airbyte()),
  'A stopped run whose sync goes on': stopped(TASKS.fivetran(), { only: ofJob, jobs: { [`${FIRST} a`]: ['running'] } }),
  'A cancelled run': stopped(TASKS.runNow(), {
    vendors: { databricks: { cancelSeconds: 1 } },
    before: startAndWait,
    async play(rig) {
      await rig.cancel('d', FIRST);
    },
  }),
  'A stop that leaves its job running': stopped(TASKS.runNow({ cancelOnStop: false }), {
    jobs: { [`${FIRST} a`]: ['running'] },
  }),
  'A task that times out and is retried': scenario(
    'run',
    { a: TASKS.runNow({ timeoutSeconds: 300, pollSeconds: 300, retries: 1 }) },
    {
      only: ofJob,
      plan: endlessFirst,
      before: startAndWait,
      play: () => {},
      jobs: { [`${FIRST} a`]: ['cancelled', 'succeeded'] },
    },
  ),
  'A job that the vendor has forgotten': scenario(
    'run',
    { a: TASKS.runNow({ retries: 1 }) },
    {
      only: ofJob,
      plan: endlessFirst,
      before: startAndWait,
      play(rig) {
        finishJobs(rig);
        rig.ledger.forget(rig.ledger.jobs[0]);
      },
      runs: { [FIRST]: 'failed' },
    },
  ),
  'A forgotten job whose run is started again': scenario(
    'run',
    { a: TASKS.runNow({ retries: 1 }) },
    {
      only: ofJob,
      plan: endlessFirst,
      async before(rig) {
        await startAndWait(rig);
        finishJobs(rig);
        rig.ledger.forget(rig.ledger.jobs[0]);
        await rig.quiet();
      },
      runs: { [FIRST]: 'failed' },
    },
  ),
  'A batch that fails after its INSERT': scenario(
    'run',
    { a: TASKS.batch({ retries: 1 }) },
    { only: ofJob, ...committedOnce },
  ),
  'A triggered batch that fails after its INSERT': withOtherDag(
    TASKS.triggerDag({ dag: 'other', retries: 1 }),
    { only: ofJob, ...committedOnce },
    TASKS.batch(),
  ),
  'Two tasks that share a connection': scenario(
    'run',
    { a: TASKS.airbyte(), b: TASKS.airbyte() },
    {
      only: ofJob,
      plan: () => AT_ONCE,
      jobs: { [`${FIRST} a`]: ['succeeded'], [`${FIRST} b`]: ['succeeded'] },
    },
  ),
  'A run whose execution died': scenario(
    'run',
    { a: TASKS.snowflake() },
    {
      plan: () => ({ seconds: 20 }),
      before: startAndWait,
      async play(rig) {
        rig.crash(owning(rig, 'dag'));
      },
    },
  ),
  'A task whose execution died': scenario(
    'run',
    { a: TASKS.snowflake() },
    { plan: () => ({ seconds: 20 }), before: startAndWait, play: (rig) => rig.crash(owning(rig, 'job')) },
  ),
  'A rerun': scenario(
    'run',
    { a: TASKS.snowflake() },
    {
      plan: () => AT_ONCE,
      before: runToItsEnd,
      async play(rig) {
        await rig.start('d', FIRST, { rerun: true });
      },
      jobs: { [`${FIRST} a`]: ['succeeded', 'succeeded'] },
    },
  ),
  'A rerun from a task, beside one that has failed': scenario(
    'run',
    { a: TASKS.runNow(), b: TASKS.runNow({ after: ['a'] }), other: TASKS.runNow() },
    {
      only: outsideJobs,
      plan: (owner) => ({ ...AT_ONCE, outcome: owner.endsWith(' other') ? 'failed' : 'succeeded' }),
      before: runToItsEnd,
      play: (rig) => rig.start('d', FIRST, { rerunFrom: 'a' }),
      jobs: { ...each([`${FIRST} a`, `${FIRST} b`], ['succeeded', 'succeeded']), [`${FIRST} other`]: ['failed'] },
      runs: { [FIRST]: 'failed' },
    },
  ),
  'Two starts with one key, at once': scenario(
    'run',
    { a: TASKS.runNow() },
    {
      only: outsideJobs,
      play: (rig) => Promise.all([1, 2].map(() => rig.start('d', FIRST, { key: 'orders.csv' }))),
      jobs: { [`${FIRST}_key a`]: ['succeeded'] },
      runs: { [`${FIRST}_key`]: 'succeeded' },
    },
  ),
  'A run cancelled as its next task is launched': stopped(undefined, {
    dags: [
      {
        id: 'd',
        defaults: settings,
        tasks: { a: TASKS.runNow(), b: TASKS.waitForS3({ after: ['a'], arrivesAt: 600 }) },
      },
    ],
    only: outsideJobs,
    plan: () => QUICK,
    async play(rig) {
      await rig.until(() => rig.table().tasks.some(({ state }) => state === 'succeeded'));
      await rig.seconds(1);
      rig.cancel('d', FIRST);
    },
    jobs: { [`${FIRST} a`]: ['succeeded'] },
  }),
  'A scheduled run': scenario(
    'run',
    { a: TASKS.snowflake() },
    {
      schedule: '0 12 * * *',
      ticks: true,
      only: outsideJobs,
      plan: () => AT_ONCE,
      async before(rig) {
        await rig.clock.advance(Date.parse(TICK) - rig.clock.now() - 1000);
      },
      async play(rig) {
        await rig.until(() => rig.ledger.jobs.length > 0);
      },
      jobs: { [`${TICK} a`]: ['succeeded'] },
      runs: { [TICK]: 'succeeded' },
    },
  ),

  'A branch and its join': scenario(
    'run',
    {
      a: TASKS.snowflake({ when: { date: FIRST } }),
      b: TASKS.snowflake({ when: { date: SECOND } }),
      join: TASKS.noop({ after: ['a', 'b'], triggerRule: 'none_failed_min_one_success', when: { state: 'succeeded' } }),
    },
    { only: ofJob, plan: () => AT_ONCE },
  ),
  'Two tasks that end together, and their join': scenario(
    'run',
    {
      a: TASKS.runNow(),
      b: TASKS.runNow(),
      // Each of the two advances skips one of these, and the join must see both.
      ifA: TASKS.noop({ after: ['a'], triggerRule: 'one_failed' }),
      ifB: TASKS.noop({ after: ['b'], triggerRule: 'one_failed' }),
      join: TASKS.runNow({ after: ['a', 'b', 'ifA', 'ifB'], triggerRule: 'none_failed' }),
      slow: TASKS.runNow({ pollSeconds: 200 }),
    },
    {
      only: outsideJobs,
      plan: (owner) => ({ join: AT_ONCE, slow: { seconds: 150 } })[owner.split(' ')[2]] ?? QUICK,
      before: startAndWait,
      play: () => {},
      jobs: each(
        ['a', 'b', 'join', 'slow'].map((task) => `${FIRST} ${task}`),
        ['succeeded'],
      ),
    },
  ),
  'A failed check, which is not retried': scenario(
    'run',
    { a: TASKS.check({ retries: 1 }) },
    {
      only: ofJob,
      plan: () => ({ ...QUICK, badData: true }),
      jobs: { [`${FIRST} a`]: ['failed'] },
      runs: { [FIRST]: 'failed' },
    },
  ),
  'A query that is true the second time': scenario(
    'run',
    { a: TASKS.waitForSql() },
    { only: ofJob, ...retried, plan: (_owner, number) => ({ ...QUICK, badData: number === 1 }) },
  ),
  'An object that arrives late': scenario('run', { a: TASKS.waitForS3({ arrivesAt: 40 }) }, { only: ofJob, jobs: {} }),

  'A retry of one task beside another': besideAnother(failsFirst, {
    async before(rig) {
      await rig.start('d', FIRST);
      await rig.until(() => running(rig).length === 2);
      await rig.until(() => hasFailed(rig));
    },
    act: (rig) => rig.retry('d', FIRST, 'a'),
    jobs: ['failed', 'succeeded'],
    state: 'succeeded',
  }),
  'A retry of one task of a failed run': scenario(
    'run',
    { a: TASKS.runNow() },
    {
      ...retried,
      only: outsideJobs,
      before: runToItsEnd,
      play: (rig) => rig.retry('d', FIRST, 'a'),
    },
  ),
  'A cancel of one task beside another': besideAnother(() => ENDLESS, {
    before: startAndWait,
    act: (rig) => rig.cancelTask('d', FIRST, 'a'),
    jobs: ['cancelled'],
    state: 'failed',
  }),

  'A task that waits for another dag': withOtherDag(TASKS.waitForDag({ dag: 'other' }), {
    group: 'waiting',
    async play(rig) {
      await rig.start('d', FIRST);
      await rig.seconds(3);
      await rig.start('other', FIRST);
    },
  }),
  'A task that triggers another dag': withOtherDag(TASKS.triggerDag({ dag: 'other' }), { group: 'waiting' }),
  'A stopped task that had triggered another dag': withOtherDag(TASKS.triggerDag({ dag: 'other' }), {
    plan: () => ENDLESS,
    before: startAndWait,
    play: (rig) => rig.cancel('d', FIRST),
    jobs: { [`${FIRST} a`]: ['cancelled'] },
    runs: { [FIRST]: 'cancelled' },
  }),

  'A job whose webhook comes': announced('on time'),
  'A job whose only webhook comes early, and claims success': announced('early'),

  'A task that depends on its past': waitsForFirst(TASKS.runNow({ dependsOnPast: true }), { group: 'run' }),
  'A task whose past has failed, and is mended': mendedPast((rig) => rig.start('d', FIRST), ['failed', 'succeeded']),
  'A task whose failed past is marked': mendedPast((rig) => rig.mark('d', FIRST, 'a', 'succeeded'), ['failed']),
  'A task that waits for its turn': waitsForFirst(TASKS.airbyte()),
  'A task that waits for a place': waitsForFirst(pooled(), { pools: { p: 1 } }),
  'A place whose job nobody follows': waitsForFirst(pooled({ wait: false }), {
    pools: { p: 1 },
    group: 'run',
    only: ofJob,
  }),
  'A pool that grows': poolChange(pooled(), { p: 2 }),
  'A pool that is removed': poolChange(TASKS.runNow(), {}),

  'A mapped task, whose list takes two chunks': scenario(
    'lists',
    { a: mapped(LONG_LIST) },
    {
      plan: () => AT_ONCE,
      jobs: itemJobs({ 'a[0]': GOOD, 'a[1]': GOOD, 'a[2]': GOOD }),
    },
  ),
  'A mapped group, whose failed item is retried': scenario(
    'lists',
    { 'g.a': mapped(['p', 'q']), 'g.b': mapped(['p', 'q'], { after: ['g.a'] }) },
    {
      only: outsideJobs,
      plan: (owner, number) => ({
        ...AT_ONCE,
        outcome: owner.endsWith('g.a[1]') && number === 1 ? 'failed' : 'succeeded',
      }),
      async play(rig) {
        await runToItsEnd(rig);
        await rig.retry('d', FIRST, 'g.a[1]');
      },
      jobs: itemJobs({ 'g.a[0]': GOOD, 'g.b[0]': GOOD, 'g.a[1]': ['failed', 'succeeded'], 'g.b[1]': GOOD }),
    },
  ),
  'A stop in the middle of a list': stopped(mapped(['p', 'q', 'r', 's']), {
    group: 'lists',
    plan: (owner) => (owner.endsWith('[0]') ? AT_ONCE : ENDLESS),
    before: (rig) => startItemsAndWait(rig, 3),
    jobs: itemJobs({ 'a[0]': GOOD, 'a[1]': ['cancelled'], 'a[2]': ['cancelled'] }),
  }),
  'A stop of a group, of which only a later task has jobs': stopped(undefined, {
    group: 'lists',
    dags: [
      {
        id: 'd',
        defaults: settings,
        tasks: {
          'g.a': mapped(['p']),
          'g.b': mapped(['p'], { after: ['g.a'], wait: false }),
          c: TASKS.runNow({ after: ['g.b'] }),
        },
      },
    ],
    only: outsideJobs,
    plan: (owner) => (owner.includes('g.a') ? AT_ONCE : ENDLESS),
    before: (rig) => startItemsAndWait(rig, 3),
    jobs: itemJobs({ 'g.a[0]': GOOD, 'g.b[0]': ['cancelled'], c: ['cancelled'] }),
  }),
  'A rerun with another list, while a job of the old one runs': scenario(
    'lists',
    {},
    {
      dags: [
        {
          id: 'd',
          defaults: settings,
          params: { list: ['p', 'q'] },
          tasks: { a: mapped('{{ params.list }}', { cancelOnStop: false }) },
        },
      ],
      only: outsideJobs,
      plan: (owner) => (owner.endsWith('[1]') ? { seconds: 200 } : AT_ONCE),
      async before(rig) {
        await startItemsAndWait(rig, 2);
        rig.cancel('d', FIRST);
        await rig.seconds(20);
      },
      play: (rig) => rig.start('d', FIRST, { rerun: true, params: { list: ['r'] } }),
      jobs: itemJobs({ 'a[0]': ['succeeded', 'succeeded'], 'a[1]': GOOD }),
    },
  ),
  'A mark of all the failed items': scenario(
    'lists',
    { a: mapped(['p', 'q']) },
    {
      plan: failsFirst,
      before: runToItsEnd,
      play: (rig) => rig.mark('d', FIRST, 'a', 'succeeded'),
      jobs: itemJobs({ 'a[0]': ['failed'], 'a[1]': ['failed'] }),
    },
  ),
  'A mapped task that is renamed while its items run': scenario(
    'lists',
    { a: mapped(['p', 'q', 'r']) },
    {
      only: outsideJobs,
      plan: (owner) => (owner.endsWith('[2]') ? AT_ONCE : { seconds: 20 }),
      next: ({ dags: [dag] }) => ({ dags: [{ ...dag, tasks: { b: { ...dag.tasks.a, renamedFrom: 'a' } } }] }),
      before: (rig) => startItemsAndWait(rig, 2),
      play: (rig, next) => rig.deploy(next),
      jobs: itemJobs({ 'a[0]': GOOD, 'a[1]': GOOD, 'b[2]': GOOD }),
    },
  ),
  'A rerun of the task that made the list': scenario(
    'lists',
    { a: TASKS.runPython(), m: mapped(FROM_OUTPUT, { after: ['a'] }) },
    {
      only: outsideJobs,
      plan: () => AT_ONCE,
      before: runToItsEnd,
      play: (rig) => rig.start('d', FIRST, { rerunFrom: 'a' }),
      jobs: itemJobs({ a: [...GOOD, ...GOOD], 'm[0]': [...GOOD, ...GOOD], 'm[1]': [...GOOD, ...GOOD], 'm[2]': GOOD }),
    },
  ),
  'A rename of a task whose job runs, and of one that has not begun': scenario(
    'run',
    { a: TASKS.runNow(), c: TASKS.runNow({ after: ['a'] }) },
    {
      only: outsideJobs,
      plan: (owner) => (owner.endsWith(' a') ? { seconds: 20 } : AT_ONCE),
      next: ({ dags: [dag] }) => ({
        dags: [
          {
            ...dag,
            tasks: { b: TASKS.runNow({ renamedFrom: 'a' }), e: TASKS.runNow({ renamedFrom: 'c', after: ['b'] }) },
          },
        ],
      }),
      before: startAndWait,
      play: (rig, next) => rig.deploy(next),
      jobs: itemJobs({ a: GOOD, e: GOOD }),
    },
  ),
  "A run that reaches its dag's timeoutSeconds": scenario(
    'run',
    {},
    {
      dags: [{ id: 'd', timeoutSeconds: 200, tasks: { a: TASKS.runNow({ pollSeconds: 150 }) } }],
      plan: () => ENDLESS,
      before: startAndWait,
      play: () => {},
      jobs: { [`${FIRST} a`]: ['cancelled'] },
      runs: { [FIRST]: 'failed' },
    },
  ),
  'A Slack message': connector(TASKS.slack({ retries: 1 }), {
    withoutBaseline: true,
    orElse: [{}, { [`${FIRST} a`]: GOOD }].map((jobs) => ({ jobs, runs: { [FIRST]: 'failed' } })),
  }),

  'An upload': startedBy({ prefix: 'in/' }, 1),
  'An event that comes twice at once': startedBy({ types: ['Paid'] }, 2, (send) => ({
    play: (rig) => [send(rig), send(rig)],
  })),
  'An upload to a paused dag, which comes again after a deployment': startedBy({ prefix: 'in/' }, 1, (send) => ({
    next: ({ dags: [dag] }) => ({ dags: [{ ...dag, startOn: [{ prefix: 'in' }] }] }),
    before: (rig) => rig.pause('d').then(() => rig.seconds(5)),
    async play(rig, next) {
      send(rig);
      await rig.seconds(5);
      await rig.deploy(next);
      send(rig);
      await rig.seconds(5);
      await rig.resume('d');
    },
  })),
  'An event that cannot start a run': startedBy({ types: ['Paid'] }, 0, () => ({ jobs: {}, runs: {} })),

  'A backfill: create, dispatch, skip and finish': backfill({
    async before(rig) {
      await rig.start('d', SECOND);
      await rig.quiet();
    },
    async play(rig) {
      await rig.backfill('d', [FIRST, SECOND, THIRD]);
    },
    jobs: each([FIRST, SECOND, THIRD], ['succeeded'], ' a'),
    runs: each([FIRST, SECOND, THIRD], 'succeeded'),
    backfills: ['succeeded'],
  }),
  'A backfill created paused, then resumed': backfill({
    async play(rig) {
      await rig.backfill('d', [FIRST], { paused: true });
      await rig.until(() => rig.table().backfills.length > 0);
      await rig.changeBackfill('d', 'resume');
    },
    backfills: ['succeeded'],
  }),
  'A cancelled backfill': cancelledBackfill((rig) => rig.changeBackfill('d', 'cancel')),
  'A backfill stopped in the console': cancelledBackfill((rig) => rig.stop(owning(rig, 'backfill'))),

  'A tick and an old backfill that race for one day': racingBackfill(40),
  'A day whose new tick is already past': moved(13, 11, {
    only: (call) => outsideJobs(call) && ![call.invokedWith?.op, call.payload?.op].includes('sweep'),
    before: (rig) => rig.seconds(10),
    async play(rig, next) {
      await rig.deploy(next);
      await rig.seconds(1000);
    },
  }),
  'A trigger of a scheduled dag, as its tick comes': triggerAtTick(),
};
