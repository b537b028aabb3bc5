// Reading dags, which reach the judge as plain data. The defaults are the manual's.

const TASK_DEFAULTS = {
  after: [],
  account: 0,
  triggerRule: 'all_success',
  retries: 0,
  timeoutSeconds: 86_400,
  durable: true,
  wait: true,
  cancelOnStop: true,
  ifLost: 'fail',
  repeatable: false,
  ifSucceeded: 'fail',
  maxActiveItems: 16,
};

export const dagIn = (version, id) => version.dags.find((dag) => dag.id === id);

/** For an item's id, its task's id and its index. Any other id has no index. */
export function partsOf(id = '') {
  const [, task = id, index] = /^(.+)\[(\d+)\]$/.exec(id) ?? [];
  return { task, index: index && Number(index) };
}

export const hasLists = ({ dags }) => dags.some(({ tasks }) => Object.values(tasks).some(({ forEach }) => forEach));

export function specIn(version, dagId, anyId) {
  const { task: id } = partsOf(anyId);
  const dag = dagIn(version, dagId);
  if (!dag?.tasks[id]) return undefined;
  const given = Object.entries({ ...dag.tasks[id], ...dag.tasks[id].own }).filter(([, value]) => value !== undefined);
  return { ...TASK_DEFAULTS, ...dag.defaults, ...Object.fromEntries(given) };
}

/** The id that a task had first. With `renamedFrom` it is the same task under each of its ids. */
export function firstId(apps, dagId, id) {
  const { task, index } = partsOf(id);
  if (index !== undefined) return `${firstId(apps, dagId, task)}[${index}]`;
  if (dagIn(apps[0], dagId)?.tasks[id] && !dagIn(apps[0], dagId).tasks[id].renamedFrom) return id;
  const former = apps.map((app) => dagIn(app, dagId)?.tasks[id]?.renamedFrom).find(Boolean);
  return former ? firstId(apps, dagId, former) : id;
}

export const graphOf = (dag) => Object.entries(dag.tasks).map(([id, { after = [] }]) => ({ id, after }));

export function withDownstream(dag, id) {
  const below = graphOf(dag).filter(({ after }) => after.includes(id));
  return [id, ...below.flatMap((each) => withDownstream(dag, each.id))];
}
