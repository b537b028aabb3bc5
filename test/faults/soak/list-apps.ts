import { seeded } from '../../support/random.js';
import { FROM_OUTPUT } from '../judge/lists.js';
import { EVERY_ALERT, NOTIFY } from '../rig/destinations.js';
import { SHORT_TIMEOUT } from './random-dags.js';

// Apps with mapped tasks and groups. An item is a task like any other to the connectors, so a few kinds are enough.

const KINDS = ['runNow', 'runNow', 'runNow', 'dbt', 'snowflake', 'airbyte'];
const VALUES = ['p', 'q', 'r', 's'];
const GROUP = 'g';

export const randomList = ({ pick }) => Array.from({ length: pick([0, 1, 2, 2, 3, 3, 3, 4, 5]) }, () => pick(VALUES));

const randomMapping = (random) => ({
  forEach: random.chance(0.5) ? '{{ params.list }}' : randomList(random),
  maxActiveItems: random.pick([1, 2, 2, 3]),
});

function randomTask({ pick, chance }, pool, more) {
  return {
    kind: pick(KINDS),
    retries: pick([0, 0, 1]),
    retryDelaySeconds: pick([0, 10]),
    pollSeconds: pick([30, 60]),
    ...(pool && chance(0.8) && { pool }),
    ...(chance(0.1) && { timeoutSeconds: SHORT_TIMEOUT }),
    ...(chance(0.1) && { cancelOnStop: false }),
    ...(chance(0.15) && { wait: false }),
    ...(chance(0.12) && { dependsOnPast: true }),
    ...(more.forEach && chance(0.2) && { when: { except: pick(VALUES) } }),
    ...more,
  };
}

/** A mapped task or group, perhaps with a task before it and one after it, either of which may be mapped too. */
function randomTasks(random, pool, mayPost) {
  const { pick, chance } = random;
  const task = (more) => randomTask(random, pool, more);
  const beside = (more) => task({ ...(chance(0.25) && randomMapping(random)), ...more });
  const makesList = chance(0.25);
  const maker = { kind: 'runPython', wait: undefined, own: { seconds: pick([0, 20]) } };
  const before = makesList ? { a: task(maker) } : chance(0.35) ? { a: beside({}) } : {};
  const mapping = { ...randomMapping(random), ...(makesList && { forEach: FROM_OUTPUT }), after: Object.keys(before) };
  const [x, y, z] = ['x', 'y', 'z'].map((id) => `${GROUP}.${id}`);
  const mapped = pick([
    () => ({ m: task(mapping) }),
    () => ({ m: task(mapping) }),
    () => ({ [x]: task(mapping), [y]: task({ ...mapping, after: [x] }) }),
    () => ({
      [x]: task(mapping),
      [y]: task({ ...mapping, after: [x], triggerRule: pick(['all_success', 'all_done']) }),
    }),
    () => ({ [x]: task(mapping), [y]: task(mapping), [z]: task({ ...mapping, after: [x, y] }) }),
  ])();
  const following = { after: Object.keys(mapped).slice(-1), triggerRule: pick(['all_success', 'all_done']) };
  const last = mayPost && chance(0.2) ? { kind: 'slack', ...following } : beside(following);
  return { ...before, ...mapped, ...(chance(0.4) && { z: last }) };
}

const withEach = (tasks, change) => Object.fromEntries(Object.entries(tasks).map(([id, task]) => change(id, task)));
const isInMiddle = (id) => id === 'm' || id.startsWith(`${GROUP}.`);
const inMiddle = (tasks, change) => withEach(tasks, (id, task) => [id, isInMiddle(id) ? { ...task, ...change } : task]);

function renamed(tasks, newId) {
  return withEach(tasks, (id, { after = [], ...task }) => [
    newId(id),
    { ...task, after: after.map(newId), ...(newId(id) !== id && { renamedFrom: id }) },
  ]);
}

function without(tasks, gone) {
  const { [gone]: removed, ...others } = tasks;
  // In a group, the task that follows it may now be a first one, and those all have the same trigger rule.
  const relinked = (task) => ({ ...task, after: removed.after ?? [], triggerRule: undefined });
  const rest = withEach(others, (id, task) => [id, task.after?.includes(gone) ? relinked(task) : task]);
  return Object.keys(rest).length > 0 ? rest : { other: { kind: 'runNow' } };
}

/** What a deployment can do to the tasks of such a dag. */
const CHANGES = {
  'change the list': (tasks, random) => inMiddle(tasks, randomMapping(random)),
  'rename every mapped task': (tasks) => renamed(tasks, (id) => (isInMiddle(id) ? `new_${id}` : id)),
  'rename one mapped task'(tasks, { pick }) {
    const chosen = pick(Object.keys(tasks).filter(isInMiddle));
    return renamed(tasks, (id) => (id === chosen ? `${id}_new` : id));
  },
  'replace a mapped task'(tasks, { pick }) {
    const chosen = pick(Object.keys(tasks).filter(isInMiddle));
    const all = renamed(tasks, (id) => (id === chosen ? `${id}_other` : id));
    return withEach(all, (id, { renamedFrom, ...task }) => [id, task]);
  },
  'remove a mapped task': (tasks, { pick }) => without(tasks, pick(Object.keys(tasks).filter(isInMiddle))),
  'map the plain tasks, and make the mapped ones plain': (tasks, random) =>
    withEach(tasks, (id, { forEach, maxActiveItems, when, ...plain }) => {
      if (id.includes('.') || ['slack', 'runPython'].includes(plain.kind)) return [id, tasks[id]];
      return [id, forEach ? plain : { ...plain, ...randomMapping(random) }];
    }),
};

/** An app, the same after a deployment has changed it, and after another has taken that change back. */
export function listApps(number) {
  const random = seeded('lists', number);
  const { pick, chance } = random;
  const [alerting, pool] = [number % 4 === 1, number % 3 === 0 ? 'p' : undefined];
  const tasks = randomTasks(random, pool, !alerting);
  const dag = {
    id: 'one',
    schedule: '0 12 * * *',
    maxActiveRuns: pick([1, 2]),
    params: { list: randomList(random) },
    alertOn: ['run_failed', 'task_failed', 'retry'],
    ...(alerting && EVERY_ALERT),
    ...(chance(0.15) && { timeoutSeconds: pick([60, 120, 240]) }),
  };
  const props = { ...(alerting && NOTIFY), ...(pool && { pools: { p: pick([1, 2]) } }) };
  const names = Object.keys(CHANGES);
  const change = tasks.m && chance(0.4) ? names.at(-1) : pick(names.slice(0, -1));
  const changed = CHANGES[change](tasks, random);
  const newIdOf = (id) => Object.keys(changed).find((each) => changed[each].renamedFrom === id);
  const restored = withEach(tasks, (id, task) => [id, { ...task, renamedFrom: newIdOf(id) }]);
  return [
    { ...props, label: 'v1', dags: [{ ...dag, tasks }] },
    { ...props, label: 'v2', dags: [{ ...dag, tasks: changed }], changes: [change] },
    { ...props, label: 'v3', dags: [{ ...dag, tasks: restored }], changes: ['take that back'] },
  ];
}
