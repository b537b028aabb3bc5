import { isOver } from '../history.js';

/** Whether the end of a run is due an alert. One that is stopped after it had failed has told of that already. */
function isDue(run, close) {
  const gaveUp = run.tasks.some(
    (task) => task.settled(close)?.record.error?.name === 'OutcomeUnknown' && task.settled(close).state === 'failed',
  );
  return gaveUp || (close.record.state === 'failed' && !close.before.stop);
}

/** Each failure of a run sends an alert of its own, and a run that never failed sends none. */
export function* alerts({ runs, alerts: sent }) {
  for (const run of runs) {
    const own = sent.filter(({ dag, logicalDate }) => dag === run.dag && logicalDate === run.date);
    const closes = run.writes.filter(({ record, before }) => isOver(record.state) && !isOver(before.state));
    const due = closes.filter((close) => isDue(run, close));
    for (const [index, { at }] of due.entries()) {
      const since = new Set(own.filter((alert) => alert.at >= at).map(({ id }) => id));
      if (since.size < due.length - index) yield `silent: ${run.name} failed with no alert`;
    }
    if (own.length > 0 && due.length === 0 && closes.every(({ record }) => record.state === 'succeeded')) {
      yield `alarm: ${run.name} sent an alert, and never failed`;
    }
  }
}
