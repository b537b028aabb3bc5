import { TASKS } from '../kinds/index.js';
import { EVERY_ALERT, NOTIFY } from '../rig/destinations.js';
import { DAYS } from '../scenarios.js';
import { dagOf, inTurn, lastOf, records, redefine, runsOf } from './planting.js';

// Faults for the judge to find. Each takes the evidence of a story that went well, and makes one thing in it wrong.

const [FIRST, SECOND] = DAYS;
const { snowflake } = TASKS;
const defaults = { pollSeconds: 30, retryDelaySeconds: 5 };

export const APP = {
  ...NOTIFY,
  pools: { two: 2 },
  dags: [
    { id: 'loud', ...EVERY_ALERT, tasks: { loud: snowflake({ retries: 1, pollSeconds: 3000 }) } },
    { id: 'chain', tasks: { a: snowflake({ retries: 1 }), b: snowflake({ after: ['a'] }) } },
    {
      id: 'broken',
      tasks: {
        a: snowflake(),
        blocked: snowflake({ after: ['a'] }),
        cleanup: snowflake({ after: ['a'], triggerRule: 'all_done' }),
        alarm: snowflake({ after: ['a'], triggerRule: 'one_failed' }),
      },
    },
    {
      id: 'branch',
      tasks: {
        on: snowflake({ when: { date: SECOND } }),
        off: snowflake({ when: false }),
        join: snowflake({ after: ['off', 'on'], triggerRule: 'one_success', when: { state: 'skipped' } }),
        end: TASKS.noop({ after: ['join'] }),
      },
    },
    {
      id: 'data',
      tasks: {
        check: TASKS.check({ retries: 1 }),
        file: TASKS.waitForS3({ arrivesAt: 40 }),
        rows: TASKS.waitForSql({ timeoutSeconds: 100, ifTimedOut: 'skip' }),
      },
    },
    { id: 'batches', tasks: { a: TASKS.batch({ retries: 1 }), loud: TASKS.batch({ retries: 2, repeatable: true }) } },
    { id: 'waits', tasks: { other: TASKS.waitForDag({ dag: 'chain' }) } },
    { id: 'triggers', tasks: { other: TASKS.triggerDag({ dag: 'chain' }) } },
    { id: 'pooled', tasks: Object.fromEntries(['x', 'y', 'z'].map((id) => [id, snowflake({ pool: 'two' })])) },
    { id: 'daily', schedule: '0 12 * * *', maxActiveRuns: 2, tasks: { a: snowflake() } },
  ].map((dag) => ({ ...dag, defaults })),
};

/** Each job takes 10 seconds. The first of a task `a` fails, on the first date, and so do the first two of `loud`. The data is bad, except in `batches`. */
export const plan = (owner, number) => ({
  seconds: 10,
  badData: !owner.startsWith('batches'),
  outcome:
    (number === 1 && owner.endsWith(`${FIRST} a`)) || (number <= 2 && owner.endsWith(' loud')) ? 'failed' : 'succeeded',
});

export const STORIES = {
  retry: (rig) => rig.start('chain', FIRST),
  failure: (rig) => rig.start('broken', FIRST),
  branch: (rig) => rig.start('branch', SECOND),
  batches: (rig) => rig.start('batches', FIRST),
  data: (rig) => rig.start('data', FIRST),
  alerts: (rig) =>
    inTurn(
      rig,
      () => rig.start('loud', FIRST),
      () => rig.start('loud', FIRST),
    ),
  pool: (rig) => rig.start('pooled', FIRST),
  rerun: (rig) =>
    inTurn(
      rig,
      () => rig.start('chain', SECOND),
      () => rig.start('chain', SECOND, { rerun: true }),
    ),
  mark: (rig) =>
    inTurn(
      rig,
      () => rig.start('daily', FIRST),
      () => rig.mark('daily', FIRST, 'a', 'succeeded'),
    ),
  twoInTurn: (rig) =>
    inTurn(
      rig,
      () => rig.start('daily', FIRST),
      () => rig.start('daily', SECOND),
    ),
  twoAtOnce: (rig) => Promise.all([rig.start('daily', FIRST), rig.start('daily', SECOND)]),
  backfill: (rig) =>
    inTurn(
      rig,
      () => rig.start('daily', SECOND),
      () => rig.backfill('daily', [FIRST, SECOND]),
    ),
  async cancel(rig) {
    await rig.start('chain', SECOND);
    await rig.seconds(2);
    rig.cancel('chain', SECOND);
  },
  retryTask: (rig) =>
    inTurn(
      rig,
      () => rig.start('broken', FIRST),
      () => rig.retry('broken', FIRST, 'a'),
    ),
  async cancelTask(rig) {
    await rig.start('chain', SECOND);
    await rig.seconds(2);
    await rig.cancelTask('chain', SECOND, 'a');
  },
  wait: (rig) => Promise.all([rig.start('waits', SECOND), rig.start('chain', SECOND)]),
  trigger: (rig) =>
    inTurn(
      rig,
      () => rig.start('triggers', SECOND),
      () => rig.start('triggers', SECOND, { rerun: true }),
    ),
  async stoppedTrigger(rig) {
    await rig.start('triggers', SECOND);
    await rig.seconds(4);
    rig.cancel('triggers', SECOND);
  },
  async crash(rig) {
    const arn = await rig.start('chain', SECOND);
    await rig.seconds(2);
    rig.crash(arn);
  },
};

const set = Object.assign;
const changeRuns = (dag, change) => (evidence) => runsOf(evidence, dag).map(change);

function everyTaskSkipped(evidence) {
  evidence.jobs.length = 0;
  for (const record of records(evidence, 'tasks'))
    set(record, { state: 'skipped', attempt: undefined, intent: undefined });
  lastOf(evidence, 'runs').taskStates = { a: 'skipped', b: 'skipped' };
}

function upstreamFailedWithoutJob(evidence) {
  evidence.jobs.splice(0, 2);
  set(lastOf(evidence, 'tasks', 'a'), { state: 'failed', error: { name: 'InvalidOptions' } });
}

/** What the judge must say, the story, and the fault. */
export const PLANTED = [
  ['lost: the start', 'retry', (evidence) => set(evidence, { writes: [], jobs: [] })],
  [
    'b ended failed, and should have ended succeeded',
    'retry',
    (e) => set(lastOf(e, 'tasks', 'b'), { state: 'failed' }),
  ],
  ['a ended skipped, and should have gone on', 'retry', everyTaskSkipped],
  ['began before its task was ready', 'retry', upstreamFailedWithoutJob],

  ['b ended succeeded, and should have ended failed', 'retry', ({ jobs }) => set(jobs[2], { state: 'failed' })],
  ['b ended succeeded, and should have gone on', 'retry', ({ jobs }) => set(jobs[2], { endedAt: Infinity })],
  ['a ended failed with \\w+, and should have gone on', 'failure', redefine('broken', 'a', { retries: 1 })],
  ['had skipped its task', 'retry', ({ jobs }) => set(jobs[0], { failsAs: 'skip' })],
  ['had failed for good', 'retry', ({ jobs }) => set(jobs[0], { failsAs: 'final' })],
  ['began unasked after job \\S+ had committed', 'batches', redefine('batches', 'loud', { repeatable: false })],
  ['a ended failed with \\w+, and should have gone on', 'batches', redefine('batches', 'a', { repeatable: true })],
  ['was ready .* cleanup', 'failure', redefine('broken', 'cleanup', { triggerRule: 'all_success' })],
  ['blocked ended upstream_failed', 'failure', redefine('broken', 'blocked', { triggerRule: 'all_done' })],
  ['was ready .* b', 'retry', redefine('chain', 'b', { triggerRule: 'one_failed' })],
  [`was ready .*${SECOND} a`, 'twoInTurn', redefine('daily', 'a', { dependsOnPast: true })],
  [
    'attempt: ',
    'failure',
    (e) => set(lastOf(e, 'tasks', 'blocked'), { attempt: { number: 1, error: { name: 'JobRejected' } } }),
  ],
  ['was ready .* on', 'branch', redefine('branch', 'on', { when: { date: FIRST } })],
  ['off ended skipped, and should have gone on', 'branch', redefine('branch', 'off', { when: undefined })],
  ['was ready .* join', 'branch', redefine('branch', 'join', { when: { state: 'succeeded' } })],
  ['was ready .* join', 'branch', redefine('branch', 'join', { triggerRule: 'all_failed' })],
  ['end ended succeeded, and should have ended skipped', 'branch', redefine('branch', 'end', { when: false })],
  ['check ended failed with CheckFailed', 'data', ({ jobs }) => jobs.map((job) => set(job, { foundNothing: false }))],
  ['after a check had failed', 'data', redefine('data', 'rows', { kind: 'check', retries: 9 })],
  ['rows ended skipped, and should have gone on', 'data', redefine('data', 'rows', { timeoutSeconds: 900 })],
  ['rows ended skipped, and should have ended failed', 'data', redefine('data', 'rows', { ifTimedOut: 'fail' })],
  ['file ended succeeded, and should have gone on', 'data', redefine('data', 'file', { arrivesAt: 600 })],
  ['over maxActiveRuns', 'twoAtOnce', (evidence) => set(dagOf(evidence, 'daily'), { maxActiveRuns: 1 })],
  ['made 2 jobs in two, which has 1', 'pool', ({ apps }) => set(apps[0].pools, { two: 1 })],
  ['made 3 jobs in two', 'pool', ({ jobs }) => jobs.map((job) => set(job, { endedAt: jobs[2].endedAt }))],
  ['lock: a place in pool', 'pool', (e) => e.table.places.push(records(e, 'places')[0])],
  [
    'ended failed with PoolBlocked',
    'pool',
    (e) => set(lastOf(e, 'tasks', 'z'), { state: 'failed', error: { name: 'PoolBlocked' } }),
  ],

  ['should have ended failed', 'failure', (evidence) => set(lastOf(evidence, 'runs'), { state: 'succeeded' })],
  ['ended before b', 'retry', (e) => set(e, { writes: e.writes.filter(({ record }) => record?.task !== 'b') })],
  ['shows b as failed', 'retry', (evidence) => set(lastOf(evidence, 'runs').taskStates, { b: 'failed' })],
  ['DagRemoved with no cause', 'failure', (e) => set(lastOf(e, 'runs'), { error: { name: 'DagRemoved' } })],
  ['was not deployed', 'retry', redefine('chain', 'b', { after: [] })],
  ['did work, and is not shown', 'retry', (evidence) => lastOf(evidence, 'runs').graph.pop()],

  ['began while job', 'retry', ({ jobs }) => set(jobs[0], { endedAt: jobs[1].startedAt + 1 })],
  ['had succeeded', 'retry', ({ jobs }) => set(jobs[0], { state: 'succeeded' })],
  ['had succeeded', 'rerun', ({ asked }) => set(asked[1].input, { rerun: false })],
  ['beyond the retries', 'retry', redefine('chain', 'a', { retries: 0 })],
  ['shared: ', 'retry', (e) => set(lastOf(e, 'tasks', 'b').attempt, { jobId: e.jobs[1].id })],
  ['no task knows job', 'retry', ({ jobs }) => set(jobs[0], { id: 'other' })],
  ['ran on after', 'cancel', ({ jobs }) => set(jobs[0], { endedAt: Infinity })],
  ['request: ', 'retry', ({ jobs }) => set(jobs[0], { account: 1 })],
  ['dates: ', 'twoInTurn', (evidence) => set(dagOf(evidence, 'daily'), { timeZone: 'Pacific/Tarawa' })],

  ['unasked: .* was started', 'retry', ({ asked }) => asked.pop()],
  ['unasked: .* was stopped', 'cancel', ({ asked }) => set(asked[1], { date: FIRST })],
  [
    'lost: the cancel',
    'retry',
    ({ asked }) => asked.push({ ...asked[0], what: 'cancel', answeredAt: asked[0].at + 5000 }),
  ],
  ['restarted after a stop', 'crash', ({ asked }) => set(asked[1], { what: 'stop' })],
  ['lost: the mark', 'mark', (e) => set(e, { writes: e.writes.filter(({ at }) => at < e.asked[1].at) })],
  ['dropped: the tick', 'retry', (evidence) => set(evidence, { ticks: true, endedAt: evidence.endedAt + 3_600_000 })],
  ['nobody stopped job', 'cancel', redefine('chain', 'a', { cancelOnStop: false })],
  ['meant for another', 'cancel', ({ jobs }) => set(jobs[0].cancel, { at: jobs[0].startedAt - 1 })],

  ['unasked: a task of .* was retried', 'retryTask', ({ asked }) => asked.pop()],
  ['should have been refused', 'retryTask', ({ asked }) => set(asked[1].input, { task: 'cleanup' })],
  [
    'retry: .* reset a,blocked,cleanup',
    'retryTask',
    changeRuns('broken', ({ retried }) => retried && set(retried, { cleanup: 1 })),
  ],
  ['retry: .* reset a$', 'retryTask', changeRuns('broken', ({ retried }) => delete retried?.blocked)],
  ['lost: the retry', 'retryTask', (e) => set(e, { writes: e.writes.filter(({ at }) => at < e.asked[1].at) })],
  ['unasked: .* a was cancelled', 'cancelTask', ({ asked }) => set(asked[1].input, { task: 'b' })],
  ['nobody stopped job', 'cancelTask', ({ asked }) => asked.pop()],
  ['lost: the cancel task', 'cancelTask', (e) => records(e, 'tasks').map((task) => delete task.cancel)],
  ['ran on after', 'cancelTask', ({ jobs }) => set(jobs[0], { endedAt: Infinity })],

  [
    'other ended succeeded, and should have gone on',
    'wait',
    (e) => set(runsOf(e, 'chain').at(-1), { state: 'failed' }),
  ],
  [
    'other ended failed, and should have ended succeeded',
    'wait',
    (e) => set(lastOf(e, 'tasks', 'other'), { state: 'failed' }),
  ],
  [
    'other ended succeeded, and should have ended failed',
    'trigger',
    (e) => set(runsOf(e, 'chain').at(-1), { state: 'failed' }),
  ],
  ['unasked: chain .* was started by trigger', 'trigger', redefine('triggers', 'other', { dag: 'daily' })],
  ['began when it should not have', 'trigger', redefine('triggers', 'other', { when: false })],
  ['reran its run unasked', 'trigger', ({ asked }) => set(asked[1].input, { rerun: false })],
  ['did not rerun its run', 'trigger', changeRuns('chain', (run) => set(run, { generation: 0 }))],
  ['unasked: chain .* was stopped', 'stoppedTrigger', changeRuns('triggers', (run) => delete run.stop)],
  [
    'the run that it had started went on',
    'stoppedTrigger',
    changeRuns('chain', (run) => set(run, { state: 'running' })),
  ],

  ['silent: ', 'failure', (evidence) => set(evidence, { alerts: [] })],
  ['alarm: ', 'retry', ({ alerts }) => alerts.push({ event: 'run_failed', dag: 'chain', runId: FIRST })],
  ...['retry', 'task_failed', 'recovered', 'late'].flatMap((event) => [
    [`silent: .*${event}`, 'alerts', (e) => set(e, { alerts: e.alerts.filter((alert) => alert.event !== event) })],
    [
      'alarm: ',
      'alerts',
      ({ alerts }) =>
        alerts.push(...['x', 'y'].map((id) => ({ ...alerts.find((alert) => alert.event === event), id }))),
    ],
  ]),
  ['unposted: Slack lacks', 'alerts', ({ posted }) => posted.slack.pop()],
  ["unposted: Slack's summaries", 'alerts', ({ alerts }) => set(alerts[0], { backfill: { id: 'b' } })],
  ['unposted: PagerDuty', 'alerts', ({ posted }) => posted.pagerduty.splice(0)],
  ['still open', 'alerts', ({ posted }) => set(posted.pagerduty[0], { state: 'triggered' })],
  ['not open', 'failure', ({ posted }) => set(posted.pagerduty[0], { state: 'resolved' })],
  [
    'webhook: a delivery wrote to runs',
    'retry',
    ({ writes }) => set(writes.findLast(({ kind }) => kind === 'runs').by.event, { rawPath: '/' }),
  ],
  ['lock: the turn', 'retry', ({ table }) => table.turns.push({ resourceLock: 'c', task: 'a' })],
  ['lock: the launch', 'retry', ({ table }) => table.launches.push({ task: 'a' })],
  ['lock: a slot', 'retry', ({ table }) => table.slots[0].active.push(FIRST)],
  ['never ends', 'retry', ({ executions }) => set(executions[0], { status: 'RUNNING' })],

  [
    'lost: the backfill',
    'retry',
    ({ asked }) => asked.push({ what: 'backfill', dag: 'daily', input: { from: FIRST, to: FIRST } }),
  ],
  [`did not run ${SECOND}`, 'backfill', ({ asked }) => set(asked[1].input, { reprocess: 'completed' })],
  ['is not one of its dates', 'backfill', ({ asked }) => set(asked[1].input, { from: SECOND })],
  ['it ended succeeded', 'backfill', (evidence) => set(lastOf(evidence, 'backfills'), { state: 'succeeded' })],
  ['its lock disagree', 'backfill', (evidence) => set(lastOf(evidence, 'backfillLocks'), { held: true })],
  ['lost or taken twice', 'backfill', (evidence) => set(lastOf(evidence, 'outcomes'), { position: 7 })],
  [
    'backfill of daily was cancelled',
    'backfill',
    (evidence) => set(lastOf(evidence, 'backfills'), { cancelling: true }),
  ],
];
