import { isGood, requestBehind } from '../judge/history.js';
import { expansionsOf, FROM_OUTPUT } from '../judge/lists.js';
import { awaitedPast, readyingsOf, TRIGGER_RULES } from '../judge/readiness.js';
import { TASKS } from '../kinds/index.js';
import { movesIn, OF_MOVES } from './reach-moves.js';

// A rule proves nothing in a soak that never comes near it. So the soak counts the seeds that reach each of these. A
// command counts only where it took effect, and an option only where it decided something.

const write = (of, fits) => (history) =>
  history.writes.some((each) => each.kind === of && each.record && fits(each.record, each, history));
const start = (fits) => (history) => history.runs.some((run) => run.starts.some((each) => fits(each, run)));
const end = (fits) => (history) => history.tasks.some((task) => task.ends.some((each) => fits(each, task)));
const job = (fits) => (history) => history.jobs.some(fits);
const backfill = (fits) => (history) =>
  [...history.backfills.values()].some(({ request, writes }) =>
    fits(request?.input ?? {}, writes.at(-1).record, writes),
  );
const answered = (what, fits) => (history) =>
  history.asked.some((each) => each.what === what && fits(each.input, history.executionAt(each.arn) ?? {}));
const forEach = (names, make) => Object.fromEntries(names.map(make));
const hasFailed = (run) => run?.state === 'failed';

const OF_COMMANDS = {
  'a tick': start(({ record }) => record.start.by === 'schedule'),
  'an event': start(({ record }) => record.start.by === 'event'),
  'an event that comes again after a deployment': ({ asked, versions }) =>
    asked.some(
      (one) =>
        one.what === 'event' &&
        one.at < versions[1]?.at &&
        asked.some(({ number, at }) => number === one.number && at > versions[1].at),
    ),
  'an event while its dag is paused': start(
    ({ record, index }, { history }) =>
      record.start.by === 'event' &&
      history.writes.findLast((each) => each.kind === 'slots' && each.index < index)?.record.paused,
  ),
  'an event that is kept': write('keptEvents', () => true),
  'a start that continues a failed run': start(({ request, before }) => request?.what === 'start' && hasFailed(before)),
  'a start with no date': start(({ request }) => request?.what === 'start' && !request.date && !request.input.key),
  'two starts with no date in one second': start(({ record, request }, run) => request && run.isKeyed && !record.key),
  'a start with a key': start(({ request, before }) => request?.input.key && !before),
  "a start that continues a key's run": start(({ request, before }) => request?.input.key && before),
  "a start by a keyed run's id": start(({ request }, run) => run.isKeyed && request?.date === run.id),
  'a key refused for another date': answered('start', ({ key }, { error }) => key && error === 'InvalidDate'),
  "a trigger's own key": start(
    ({ record }, run) => record.key && record.start.origin?.runId.includes('_') === false && run.isKeyed,
  ),
  'a key that a trigger passes on': start(({ record }, run) => run.isKeyed && record.start.origin?.runId.includes('_')),
  rerun: start(({ request, before }) => request?.input.rerun && before),
  'rerunFrom repeats a later task': job(({ task, begun }) => {
    const { isPartial, request } = task.startAt(begun);
    return (
      isPartial &&
      task.run.task(request.input.rerunFrom) !== task &&
      task.jobs[0].begun.index < task.startAt(begun).index &&
      !task.leftAs(begun)
    );
  }),
  'rerunFrom leaves a failed task': end((each, task) => task.leftAs(each) === 'failed'),
  redrive: start(({ request }) => request?.what === 'redrive'),
  "a run's execution stopped": write('runs', ({ stop }, { before, by }) => stop && !before.stop && by.event.detail),
  cancel: write('runs', ({ stop }, { before, by }) => stop && !before.stop && by.event.name === 'cancel'),
  'cancel of a task': ({ tasks }) => tasks.some(({ cancels }) => cancels.length > 0),
  retry: ({ runs }) => runs.some(({ retries }) => retries.length > 0),
  ...forEach(['succeeded', 'failed'], (state) => [`mark ${state}`, end((each) => each.mark && each.state === state)]),
  'a tick while its dag is paused': ({ executions }) => executions.some(({ output }) => output?.includes('is paused')),
  resume: write('slots', ({ paused }, { before }) => before?.paused && !paused),
  'resume from a date': write('slots', ({ resumedFrom }) => resumedFrom),
  'a dry run of resume': answered('resume', ({ dryRun }, { status }) => dryRun && status === 'SUCCEEDED'),
  'a dry run of a backfill': answered('backfill', ({ dryRun }, { status }) => dryRun && status === 'SUCCEEDED'),
  'reprocess: none leaves a failed run': backfill(
    ({ reprocess }, { leftFailed }) => reprocess === 'none' && leftFailed,
  ),
  'reprocess: failed continues a run': start(({ request, before }) => request?.input.reprocess === 'failed' && before),
  'reprocess: completed repeats a run': start(
    ({ request, before }) => request?.input.reprocess === 'completed' && before,
  ),
  'a backfill leaves a task out': end((each, task) => each.state === 'skipped' && task.run.startAt(each).skips?.(task)),
  'a backfill runs backwards': backfill(({ backwards }, { cursor }) => backwards && cursor.position > 1),
  ...forEach(['pause', 'resume', 'cancel'], (action) => [
    `${action} of a backfill`,
    write('backfills', (_record, { by }, history) => requestBehind(history, by, `${action} backfill`)),
  ]),
};

const wasMended = (task) =>
  readyingsOf(task).some((ready) =>
    task.writes.some((each) => {
      const past =
        each.index < ready.index && each.record.waiting?.reason === 'previous_run' && awaitedPast(task, each);
      return past && !['pending', 'running'].includes(past.shown(each));
    }),
  );

const OF_TASKS = {
  ...forEach(Object.keys(TASKS), (kind) => [
    `${kind} succeeds`,
    end(({ state, mark }, task) => state === 'succeeded' && !mark && task.may('kind', kind)),
  ]),
  ...forEach(Object.keys(TRIGGER_RULES), (rule) => [
    `${rule} after a task that did not succeed`,
    end(
      (each, task) =>
        task.may('triggerRule', rule) &&
        task.ancestors(each).some((up) => !isGood(up.standing(each)?.state ?? 'skipped')),
    ),
  ]),
  'when skips a task': end(
    ({ state, before }, task) => state === 'skipped' && before?.launch && task.specs[0].when !== undefined,
  ),
  'dependsOnPast waits, and is mended': ({ tasks }) => tasks.some(wasMended),
  'dependsOnPast gives up a slot': write('runs', ({ waitsForPast }) => waitsForPast),
  'dependsOnPast stops a backfill': backfill((_input, { stoppedAt }) => stoppedAt),
  'a retry after a delay': write('tasks', ({ waiting }) => waiting?.reason === 'retry_delay'),
  'a wait for a place in a pool': write('tasks', ({ waiting }) => waiting?.reason === 'pool'),
  'a wait for a turn': write('tasks', ({ waiting }) => waiting?.reason === 'turn'),
  'a sensor that times out and skips': end(({ state, record }) => state === 'skipped' && record.sensor),
  'code skips its task': end(({ state, record }) => state === 'skipped' && record.attempt?.skipsTask),
  'code fails for good, with a retry left': end(
    ({ state, record }, task) =>
      state === 'failed' && task.jobs.at(-1)?.failsAs === 'final' && record.retriesUsed < task.least('retries'),
  ),
  'durable: false repeats a success': job(
    (each) =>
      each.task.may('durable', false) &&
      each.task.jobs.some(({ state, endedAt }) => state === 'succeeded' && endedAt < each.startedAt),
  ),
  'wait: false ends before its job': end(
    ({ state, at }, task) => state === 'succeeded' && task.may('wait', false) && task.jobs[0]?.endedAt > at,
  ),
  'cancelOnStop: false leaves a job': end(
    ({ state, at }, task) => state === 'cancelled' && task.may('cancelOnStop', false) && task.jobs[0]?.endedAt > at,
  ),
  'ifLost: resubmit': write('tasks', ({ attempt }) => attempt?.outcome === 'lost'),
  "a task's execution replaced": write('tasks', ({ launch }) => launch?.deaths > 0),
  "a run's execution replaced": write('runs', ({ execution }) => execution?.deaths > 0),
  'a task renamed in a run': write('tasks', ({ formerIds }) => formerIds?.length > 0),
  'a retired task': write('runs', ({ retired }, { before }) => retired && before?.retired),
  'a removed task skipped': end(({ record }) => record.leftOut && record.skippedBecause),
  ...forEach(['TaskTimedOut', 'OutcomeUnknown', 'ExecutionLost', 'DagChanged'], (name) => [
    `a task fails as ${name}`,
    end(({ record }) => record.error?.name === name),
  ]),
  ...forEach(['DagRemoved', 'BackfillStopped', 'RunTimedOut'], (name) => [
    `a run ends as ${name}`,
    write('runs', ({ error }) => error?.name === name),
  ]),
};

const itemEnd = (fits) => (history) => history.items.some((item) => item.ends.some((each) => fits(each, item)));
const ofItemsAndTasks = (what, fits) => ({
  [`${what} of an item`]: (history) => history.items.some(fits),
  [`${what} of a mapped task`]: (history) => history.items.some(({ head }) => fits(head)),
});
const isFollowedBy = (moments, fits, then) => moments.slice(moments.findIndex(fits)).some(then) && moments.some(fits);
const isItem = (each) => each.task.head !== each.task;

const OF_LISTS = {
  ...ofItemsAndTasks('retry', (task) => task.run.retries.some(({ request }) => request?.input.task === task.id)),
  ...ofItemsAndTasks('cancel', ({ run, cancels, id }) =>
    cancels.some(({ by }) => requestBehind(run.history, by, 'cancel task').input.task === id),
  ),
  ...ofItemsAndTasks('mark', ({ ends, id }) => ends.some(({ mark }) => mark?.input.task === id)),
  ...forEach(['work', 'follow', 'cancel'], (mode) => [
    `a pass to ${mode}`,
    write('tasks', ({ items }) => items?.pass?.mode === mode),
  ]),
  'a list from an output, expanded anew': ({ tasks }) =>
    tasks.some((task) => task.may('forEach', FROM_OUTPUT) && expansionsOf(task).length > 1),
  'an empty list': write('tasks', ({ items }) => items?.list?.size === 0),
  'an item gets another value': write(
    'items',
    ({ item }, { before }) => before?.item && before.item.value !== item?.value,
  ),
  'when skips an item': itemEnd(({ state, before }) => state === 'skipped' && before?.launch),
  'an item is kept back by its sibling': itemEnd(({ state }) => state === 'upstream_failed'),
  'an item waits for a place in a pool': write('items', ({ waiting }) => waiting?.reason === 'pool'),
  'an item renamed in a run': write('items', ({ formerIds }) => formerIds?.length > 0),
  'a retired task with items': ({ items }) =>
    items.some(({ run, head }) => run.writes.some(({ record }) => record.retired?.includes(head.id))),
  'a plain task that had been mapped': ({ jobs }) =>
    jobs.some(({ task }) =>
      isFollowedBy(
        jobs.filter((each) => each.task.head === task),
        isItem,
        (each) => !isItem(each),
      ),
    ),
  'a mapped task that had been plain': ({ jobs }) =>
    jobs.some(({ task }) =>
      isFollowedBy(
        jobs.filter((each) => each.task.head === task),
        (each) => !isItem(each),
        isItem,
      ),
    ),
};

export const REACHABLE = Object.keys({ ...OF_COMMANDS, ...OF_TASKS, ...OF_LISTS, ...OF_MOVES });

export function reachedIn(history, movesSchedules) {
  const cases = { ...OF_COMMANDS, ...OF_TASKS, ...OF_LISTS, ...(movesSchedules && OF_MOVES) };
  const withMoves = { ...history, moves: movesSchedules ? movesIn(history) : [] };
  return Object.keys(cases).filter((name) => cases[name](withMoves));
}
