import { CHECKED } from '../checked.js';
import { dagIn } from '../dags.js';
import { isByTimeout, isOver } from '../history.js';
import { wasEverPaused } from './pauses.js';

/** Sweeps come every five minutes, and a fault may spoil some. */
const NOTICED_WITHIN = 40 * 60_000;

/** Whether the end of a run is due an alert. One that is stopped after it had failed has told of that already. */
function isDue(run, close) {
  const gaveUp = run.tasks.some(
    (task) => task.settled(close)?.record.error?.name === 'OutcomeUnknown' && task.settled(close).state === 'failed',
  );
  const stop = close.before.stop && run.writes.find(({ record }) => record.stop?.id === close.before.stop.id);
  return gaveUp || (close.record.state === 'failed' && (!stop || isByTimeout(stop)));
}

const closesOf = (run) => run.writes.filter(({ record, before }) => isOver(record.state) && !isOver(before.state));

/** For each kind of alert but `late`, the writes that are due one. */
const DUE = {
  run_failed: (run) => closesOf(run).filter((close) => isDue(run, close)),
  task_failed: (run) =>
    run.tasks.flatMap((task) =>
      task.ends.filter((end) => end.state === 'failed' && !end.mark && !isByStop(end) && !isOldNews(task, end)),
    ),
  retry: (run) =>
    run.tasks.flatMap(({ writes }) =>
      writes.filter(({ record }, index) => {
        const before = writes[index - 1]?.record;
        const usedBefore = before?.tryId.startId === record.tryId.startId ? before.retriesUsed : 0;
        return !isOver(record.state) && record.retriesUsed > usedBefore;
      }),
    ),
  recovered(run) {
    const ends = run.writes.filter(({ record }) => record.state === 'failed' || record.state === 'succeeded');
    return ends.filter(
      ({ record }, index) => record.state === 'succeeded' && ends[index - 1]?.record.state === 'failed',
    );
  },
};

/** A `rerunFrom` of other tasks keeps a failure, and counts a group's items again without running them. */
function isOldNews(task, end) {
  const left = task.leftAs(end);
  return left === 'failed' || (left && end.record.items?.counts);
}

function isByStop({ record }) {
  return record.tryId.stopId || record.cancel?.ofTask;
}

const asksFor = (run, version, event) => (dagIn(version, run.dag)?.alertOn ?? ['run_failed']).includes(event);

/** The alerts of one kind for a run, each as it first arrived. */
function sentFor(history, run, event) {
  const own = history.alerts.filter((alert) => alert.dag === run.dag && alert.runId === run.id);
  return own.filter((alert, index) => alert.event === event && own.findIndex(({ id }) => id === alert.id) === index);
}

/** Each write that is due an alert that its dag asks for sends one of its own, and nothing else sends any. */
export function* alerts(history) {
  for (const run of history.runs) {
    for (const [event, dueIn] of Object.entries(DUE)) {
      const due = dueIn(run).filter(({ by }) => asksFor(run, by.version, event));
      const sent = sentFor(history, run, event);
      for (const { at } of due) {
        yield CHECKED;
        const since = (moments) => moments.filter((each) => each.at >= at).length;
        if (since(sent) < since(due)) yield `silent: ${run.name} sent no ${event} alert that was due`;
      }
      // A stop may find a job unaccounted for under a start that is over, which `isDue` does not look at.
      const mayBeDue =
        event === 'run_failed' ? closesOf(run).filter(({ record }) => record.state !== 'succeeded') : due;
      if (sent.length > mayBeDue.length) yield `alarm: ${run.name} sent a ${event} alert that was not due`;
    }
    yield* lateness(history, run);
  }
}

/** A run that stays open too long is late, once for each time that it is opened. */
function* lateness(history, run) {
  const sent = sentFor(history, run, 'late').filter(({ state }) => state !== null);
  const openings = run.writes.filter(
    ({ record, before }) => !isOver(record.state) && (!before || isOver(before.state)),
  );
  if (sent.length > openings.length) yield `alarm: ${run.name} was late twice`;
  const allowed = dagIn(history.apps[0], run.dag)?.lateAfterSeconds * 1000;
  for (const { at, backfill } of sent) {
    const from = Math.min(
      ...run.starts.map(({ record }) => (record.start.by === 'schedule' ? Date.parse(run.date) : record.start.at)),
    );
    if (backfill || !(at >= from + allowed)) yield `alarm: ${run.name} was not late`;
  }

  const isWatched = history.apps.every((app) => asksFor(run, app, 'late')) && !wasEverPaused(history, run.dag);
  const start = run.starts.at(-1);
  if (!isWatched || !start || start.record.backfill || start.record.start.origin?.backfill) return;
  const end = run.writes.find(({ index, record }) => index >= start.index && (isOver(record.state) || record.stop));
  const from = Math.max(start.at + allowed, ...history.outages.map(({ to }) => to));
  if ((end?.at ?? history.endedAt) > from + NOTICED_WITHIN && sentFor(history, run, 'late').length === 0) {
    yield `silent: ${run.name} was late, and nobody was told`;
  }
}
