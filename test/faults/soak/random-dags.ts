import { dag, waitForJob } from '../../../lib/index.js';
import { seeded } from '../random.js';
import { buildStack, TASKS } from '../rig/stack.js';

export const POOL = 50;
export const SHORT_TIMEOUT = 100;

function randomTask({ pick, chance }, after) {
  const kind = pick(['airbyte', 'airbyte', 'airbyte', 'snowflake', 'snowflake', 'runNow', 'submitRun', 'stepFunction']);
  const own = {
    airbyte: { connection: pick([0, 0, 1]) },
    snowflake: { ifLost: pick(['resubmit', 'fail']) },
    runNow: { repair: chance(0.6) },
    submitRun: { repair: chance(0.3) },
    stepFunction: { seconds: pick([0, 20]), fails: chance(0.2) },
  };
  const options = {
    ...own[kind],
    after,
    retries: pick([0, 1, 1]),
    retryDelaySeconds: pick([0, 10]),
    pollSeconds: pick([undefined, 30, 60, 60]),
    ...(chance(0.25) && { timeoutSeconds: SHORT_TIMEOUT }),
    ...(chance(0.1) && { cancelOnStop: false }),
    ...(chance(0.1) && { dependsOnPast: true }),
    ...(after.length > 0 && chance(0.25) && { triggerRule: pick(['all_done', 'one_failed']) }),
  };
  return (more) => TASKS[kind]({ ...options, ...more });
}

/** A dag, and the same dag after a deployment has added a task, removed one or changed one. */
function randomDag(random, id) {
  const { pick, chance } = random;
  const ids = ['a', 'b', 'c', 'd'].slice(0, pick([1, 1, 1, 1, 2, 2, 2, 3, 4]));
  const makers = ids.map((_, index) =>
    randomTask(
      random,
      ids.slice(0, index).filter(() => chance(0.5)),
    ),
  );
  const tasks = Object.fromEntries(ids.map((task, index) => [task, makers[index]()]));
  if (ids.length === 1 && chance(0.25)) {
    Object.assign(tasks, {
      a: makers[0]({ wait: false }),
      w: waitForJob({ task: 'a', after: ['a'], pollSeconds: 60 }),
    });
  }
  const last = ids.at(-1);
  const changed = pick([
    { ...tasks, added: randomTask(random, chance(0.5) ? ['a'] : [])() },
    ids.length > 1 ? Object.fromEntries(Object.entries(tasks).slice(0, -1)) : tasks,
    tasks.w ? tasks : { ...tasks, [last]: makers.at(-1)({ retries: 2 }) },
  ]);
  const options = { schedule: '0 12 * * *', maxActiveRuns: pick([1, 2]) };
  return [tasks, changed].map((each) => dag(id, { ...options, tasks: each }));
}

/** Stacks of random dags, each synthesized when first used. */
export function stackPool(code) {
  const built = new Map();
  return {
    get(number, version) {
      const key = `${number} ${version}`;
      if (!built.has(key)) {
        const random = seeded('stack', number);
        const dags = ['one', 'two'].slice(0, random.pick([1, 1, 2])).map((id) => randomDag(random, id)[version]);
        built.set(key, buildStack(dags, code));
      }
      return built.get(key);
    },
    remove() {
      for (const stack of built.values()) stack.remove();
    },
  };
}
