import { KINDS } from '../kinds/index.js';
import { mustBeWaitedFor } from '../kinds/wait-for-job.js';
import { vendorOf } from '../vendors/index.js';
import { randomTask, withRandomKind } from './random-dags.js';

// What a deployment can do to a dag. Each is given the dag and the choices, and gives the new dag, or none to remove it.

const runsJob = (task) => !KINDS[task.kind] && vendorOf(task.kind);
const someJob = ({ tasks }, { pick }) => pick(Object.keys(tasks).filter((id) => runsJob(tasks[id])));
const withTasks = (dag, entries) => ({ ...dag, tasks: Object.fromEntries(entries) });

const changing = (change) => (dag, random) => {
  const id = someJob(dag, random);
  return { ...dag, tasks: { ...dag.tasks, [id]: change(dag.tasks[id], random) } };
};

const renaming = (saysSo) => (dag, random) => {
  // A watcher would then watch another task than the one that it was judged by.
  const from = someJob(dag, random);
  if (!saysSo && Object.values(dag.tasks).some(({ task }) => task === from)) return dag;
  const newId = (id) => (id === from ? `${from}2` : id);
  const renamed = ([id, task]) => [
    newId(id),
    {
      ...task,
      after: task.after.map(newId),
      ...(task.task && { task: newId(task.task) }),
      ...(id === from && { renamedFrom: saysSo ? from : undefined }),
    },
  ];
  return withTasks(dag, Object.entries(dag.tasks).map(renamed));
};

export const CHANGES = {
  'add a task': (dag, random) => {
    const after = random.chance(0.5) ? [someJob(dag, random)] : [];
    return { ...dag, tasks: { added: randomTask(random, after), ...dag.tasks } };
  },
  'remove a task'(dag, random) {
    const gone = random.pick(Object.keys(dag.tasks));
    const left = Object.entries(dag.tasks).filter(([id]) => id !== gone);
    if (!left.some(([, task]) => runsJob(task)) || left.some(([, { task }]) => task === gone)) return dag;
    const without = (task) => {
      const after = task.after.filter((id) => id !== gone);
      return { ...task, after, ...(after.length === 0 && { triggerRule: undefined, when: undefined }) };
    };
    return withTasks(
      dag,
      left.map(([id, task]) => [id, without(task)]),
    );
  },
  'rename a task': renaming(false),
  'rename a task, with renamedFrom': renaming(true),
  'change the retries': changing((task) => ({ ...task, retries: 2 })),
  'change the connector': changing((task, random) => {
    const changed = withRandomKind(random, { ...task, account: 0 });
    return mustBeWaitedFor(changed) && task.wait === false ? task : changed;
  }),
  'change the credentials': changing((task) => (runsJob(task).serves ? task : { ...task, account: 1 })),
  'change the schedule': (dag, { pick }) => ({ ...dag, schedule: pick(['0 0,12 * * *', '0 13 * * *']) }),
  'change the zone': (dag) => ({ ...dag, timeZone: 'Pacific/Tarawa', schedule: '0 0 * * *' }),
  'change maxActiveRuns': (dag) => ({ ...dag, maxActiveRuns: 3 - dag.maxActiveRuns }),
  'remove the dag': () => undefined,
};
