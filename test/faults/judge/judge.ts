import { CHECKED } from './checked.js';
import { hasLists } from './dags.js';
import { historyOf } from './history.js';
import { alerts } from './rules/alerts.js';
import { backfills } from './rules/backfills.js';
import { cancels } from './rules/cancels.js';
import { events } from './rules/events.js';
import { graphs } from './rules/graphs.js';
import { itemEnds, mappedEnds } from './rules/item-ends.js';
import { activeItems, itemJobs, itemOrder } from './rules/item-jobs.js';
import { keys } from './rules/keys.js';
import { limits } from './rules/limits.js';
import { lists } from './rules/lists.js';
import { locks } from './rules/locks.js';
import { marks } from './rules/marks.js';
import { newJobs } from './rules/new-jobs.js';
import { oneTask } from './rules/one-task.js';
import { ownership } from './rules/ownership.js';
import { pauses } from './rules/pauses.js';
import { periods } from './rules/periods.js';
import { pools } from './rules/pools.js';
import { posts } from './rules/posts.js';
import { requests } from './rules/requests.js';
import { reruns } from './rules/reruns.js';
import { runEnds } from './rules/run-ends.js';
import { runTimeouts } from './rules/run-timeouts.js';
import { promptness, scheduling } from './rules/scheduling.js';
import { starts } from './rules/starts.js';
import { stops } from './rules/stops.js';
import { taskEnds } from './rules/task-ends.js';
import { retryDelays, timeouts } from './rules/timing.js';
import { triggers } from './rules/triggers.js';
import { webhooks } from './rules/webhooks.js';

/**
 * Each rule is a generator that takes the history (see `history.ts`) and yields a line for each broken promise, as
 * `word: what happened`, and `CHECKED`.
 * A new rule is a file in `rules`, a line here, and a fault in `planted.ts` for each of its words.
 */
const RULES = [
  starts,
  keys,
  events,
  pauses,
  periods,
  stops,
  runEnds,
  runTimeouts,
  graphs,
  ownership,
  requests,
  limits,
  pools,
  alerts,
  posts,
  webhooks,
  backfills,
  locks,
];

/** These work out each task's every step, and know no items. An app that has a `forEach` gets `OF_LISTS` in their place. */
const OF_PLAIN_TASKS = [
  reruns,
  marks,
  oneTask,
  triggers,
  taskEnds,
  scheduling,
  promptness,
  newJobs,
  timeouts,
  retryDelays,
  cancels,
];
const OF_LISTS = [lists, itemJobs, itemOrder, activeItems, itemEnds, mappedEnds];

/**
 * Works out what should have happened from the dags, what people asked for and the vendors' ledgers, and holds the
 * table to it. From the table it takes the order in which things that raced took effect. It runs no code of `lib`.
 */
export const judge = (evidence) => judgeHistory(historyOf(evidence)).problems;

export const RULE_NAMES = [...RULES, ...OF_PLAIN_TASKS, ...OF_LISTS].map(({ name }) => name);

/** Also gives how often each rule was `exercised`. */
export function judgeHistory(history) {
  const rules = [...RULES, ...(history.apps.some(hasLists) ? OF_LISTS : OF_PLAIN_TASKS)];
  const said = rules.map((rule) => [rule.name, [...rule(history)]]);
  return {
    problems: [...new Set(said.flatMap(([, lines]) => lines.filter((line) => line !== CHECKED)))],
    exercised: Object.fromEntries(said.map(([name, lines]) => [name, lines.filter((line) => line === CHECKED).length])),
  };
}
