import { TASKS } from '../kinds/index.js';
import { DAYS } from '../scenarios.js';
import { dagOf, inTurn, lastOf, records, redefine } from './planting.js';

// As `planted.ts`, for mapped tasks and groups, and for a dag's `timeoutSeconds`.

const [FIRST, NEXT_DAY] = DAYS;
const set = Object.assign;
const mapped = (options) => TASKS.runNow({ forEach: ['p', 'q', 'r'], maxActiveItems: 2, ...options });

export const APP = {
  pools: { p: 2 },
  dags: [
    {
      id: 'maps',
      params: { list: ['p', 'q', 'r'] },
      tasks: { m: mapped({ forEach: '{{ params.list }}', pool: 'p' }) },
    },
    { id: 'groups', alertOn: ['task_failed'], tasks: { 'g.x': mapped(), 'g.y': mapped({ after: ['g.x'] }) } },
    { id: 'hangs', timeoutSeconds: 200, tasks: { hang: mapped() } },
  ].map((dag) => ({ ...dag, defaults: { pollSeconds: 30 } })),
};

/** The first job of `g.x[1]` fails, and those of `hang` never end. */
export const plan = (owner, number) => ({
  seconds: owner.includes(' hang') ? Infinity : 10,
  outcome: owner.endsWith(`${FIRST} g.x[1]`) && number === 1 ? 'failed' : 'succeeded',
});

export const STORIES = {
  'two lists': (rig) =>
    inTurn(
      rig,
      () => rig.start('maps', FIRST),
      () => rig.start('maps', FIRST, { rerun: true, params: { list: ['s', 'p'] } }),
    ),
  'a failed item': (rig) =>
    inTurn(
      rig,
      () => rig.start('groups', FIRST),
      () => rig.start('groups', NEXT_DAY),
    ),
  'a retried item': (rig) =>
    inTurn(
      rig,
      () => rig.start('groups', FIRST),
      () => rig.retry('groups', FIRST, 'g.x[1]'),
    ),
  async 'an item marked while others run'(rig) {
    await rig.start('groups', FIRST);
    await rig.until(() => rig.table().items.some(({ state }) => state === 'upstream_failed'));
    await rig.seconds(5);
    await rig.mark('groups', FIRST, 'g.x[1]', 'succeeded');
  },
  async 'a continued list that is stopped'(rig) {
    await inTurn(rig, () => rig.start('groups', FIRST));
    await rig.start('groups', FIRST);
    await rig.seconds(5);
    rig.cancel('groups', FIRST);
  },
  'a run out of time': (rig) => rig.start('hangs', FIRST),
};

const jobOf = ({ jobs }, item) => jobs.find(({ owner }) => owner.endsWith(` ${item}`));
const neverEnds = (item) => (evidence) => set(jobOf(evidence, item), { endedAt: Infinity });
const withoutJob = (item) => (evidence) => evidence.jobs.splice(evidence.jobs.indexOf(jobOf(evidence, item)), 1);
const noRerun = ({ asked }) => set(asked[1].input, { rerun: false });
const limited = (timeoutSeconds) => (evidence) => set(dagOf(evidence, 'hangs'), { timeoutSeconds });
const endOf = (evidence, task) => records(evidence, 'tasks', (each) => each.task === task && each.items?.counts)[0];
const without = (isGone) => (evidence) => set(evidence, { writes: evidence.writes.filter((write) => !isGone(write)) });
const isSecondExpansion = ({ by, record }) => by.event.op === 'step' && record?.items?.list?.size === 2;

function inOtherRunState({ writes }) {
  const first = writes.find(({ kind, record }) => kind === 'items' && record.intent);
  writes.findLast(({ kind, index }) => kind === 'runs' && index < first.index).record.stop = { id: 'stop' };
}

function retryIgnored(evidence) {
  const retry = evidence.writes.find(({ kind, record }) => kind === 'runs' && record.retried);
  without(({ kind, index }) => kind === 'items' && index > retry.index)(evidence);
  evidence.jobs = evidence.jobs.filter(({ startedAt }) => startedAt < retry.at);
}

function cancelledFirst({ writes, asked }) {
  const launch = writes.find(({ kind }) => kind === 'items');
  launch.record.cancel = { ofTask: true, since: launch.at };
  launch.by = { ...launch.by, event: { caller: { arn: 'cancel', redrive: 0 } } };
  asked.push({ what: 'cancel task', arn: 'cancel', redrive: 0 });
}

function twoAlerts({ alerts }) {
  alerts.push({ ...alerts[0], id: 'other', tasks: [{ task: 'g.x[1]' }] });
}

export const PLANTED = [
  ['list: .* which its dag does not say', 'a failed item', redefine('groups', 'g.x', { forEach: ['p', 'q'] })],
  ['list: .* expanded anew without a rerun', 'two lists', noRerun],
  [
    "list: .* does not have that index's value",
    'two lists',
    (all) => set(jobOf(all, 'm[0]'), { request: jobOf(all, 'm[1]').request }),
  ],
  ['list: .* from before a rerun', 'two lists', without(isSecondExpansion)],

  ['duplicate: .* two jobs at once', 'a retried item', neverEnds('g.x[1]')],
  ['duplicate: .* after its success', 'a retried item', (all) => set(jobOf(all, 'g.x[1]'), { state: 'succeeded' })],
  ['old list: .* began beside', 'two lists', neverEnds('m[2]')],
  ['retries: ', 'a retried item', ({ asked }) => set(asked[1].input, { task: 'g.x[0]' })],
  ['cancelled: .* after it was cancelled', 'two lists', cancelledFirst],
  ['pool: ', 'two lists', ({ versions }) => set(versions[0].pools, { p: 1 })],
  ['limit: .* over maxActiveItems', 'two lists', redefine('maps', 'm', { maxActiveItems: 1 })],

  ['early: .* not running', 'two lists', inOtherRunState],
  [
    'early: .* g.y.0. began before g.x.0.',
    'a failed item',
    without(({ record }) => record?.task === 'g.x[0]' && record.state === 'succeeded'),
  ],
  ['early: .* condition was false', 'two lists', redefine('maps', 'm', { when: { except: 'q' } })],
  ['early: .* before its past', 'a failed item', redefine('groups', 'g.x', { dependsOnPast: true })],

  ['item: .* ended succeeded with no cause', 'two lists', withoutJob('m[2]')],
  ['item: .* ended failed with no cause', 'a failed item', withoutJob('g.x[1]')],
  ...['cancelled', 'skipped', 'upstream_failed'].map((state) => [
    `item: .* ended ${state} with no cause`,
    'two lists',
    (all) => set(lastOf(all, 'items', 'm[2]'), { state }),
  ]),
  ['item: .* gave up on a job', 'a failed item', (all) => set(endOf(all, 'g.x').error, { name: 'OutcomeUnknown' })],
  ['lost: the retry', 'a retried item', retryIgnored],
  ['missed: .* without m.2.', 'two lists', withoutJob('m[2]')],
  [
    'counts: .* g.x has',
    'a failed item',
    (all) => set(endOf(all, 'g.x').items, { counts: { succeeded: 1, failed: 2 } }),
  ],
  ['counts: .* g.y ended skipped', 'a failed item', (all) => set(endOf(all, 'g.y'), { state: 'skipped' })],
  ['counts: .* in the middle of its stop', 'a run out of time', without(({ record }) => record?.items?.counts)],
  ['alarm: .* told of one failure twice', 'a failed item', twoAlerts],

  ['timeout: .* before its time was up', 'a run out of time', limited(210)],
  ['timeout: .* ran on', 'a run out of time', limited(100)],
];
