import { CHECKED } from '../checked.js';

/** What the table holds for work that is under way. */
export function heldLocks({ slots, queue, launches, turns, places, backfillLocks, alerts, posts, open }) {
  return [
    ...slots.flatMap(({ dag, active }) => active.map((date) => `a slot of ${dag}, by ${date}`)),
    ...slots.filter(({ queued }) => queued !== 0).map(({ dag, queued }) => `${queued} places in the queue of ${dag}`),
    ...queue.map(({ dag, runId }) => `a place in the queue of ${dag}, by ${runId}`),
    ...launches.map(({ task }) => `the launch of ${task}`),
    ...turns.map(({ resourceLock, task }) => `the turn on ${resourceLock}, by ${task}`),
    ...places.map(({ pool, task }) => `a place in pool ${pool}, by ${task}`),
    ...backfillLocks.filter(({ held }) => held).map(({ dag }) => `the backfill lock of ${dag}`),
    ...alerts.map(({ subject }) => `the unsent alert "${subject}"`),
    ...posts.map(({ to, alert }) => `the ${alert.event} alert of ${alert.dag} for ${to.kind}`),
    // A dag that has had an event is swept from then on, because nothing counts its events' queued runs.
    ...open
      .filter(({ events }) => !events)
      .map(({ dag, runId = 'a backfill' }) => `an open entry of ${dag}, for ${runId}`),
  ];
}

/** In the end everything is over, and nothing is held. */
export function* locks({ table, executions, errors }) {
  yield CHECKED;
  for (const lock of heldLocks(table)) yield `lock: ${lock}`;
  for (const { status, executionArn } of executions) {
    if (status === 'RUNNING' && executionArn.includes(':relatch-')) yield `lock: ${executionArn} never ends`;
  }
  for (const error of errors) yield `engine: ${error.stack}`;
}
