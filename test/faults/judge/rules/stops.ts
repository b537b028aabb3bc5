import { CHECKED } from '../checked.js';
import { dagIn } from '../dags.js';
import { isByTimeout, isOver, requestBehind } from '../history.js';
import { runsMeantBy } from '../periods.js';
import { passesOver } from './pauses.js';
import { isStopByTrigger } from './triggers.js';

const stopOf = ({ asked }, execution, time) =>
  asked.find(
    ({ what, arn, redrive, at }) =>
      what === 'stop' && arn === execution?.arn && redrive === execution.redrive && at <= time,
  );

/** A redrive takes back a stop that nothing had acted on. */
const isTakenBack = ({ asked }, stop, time) =>
  asked.some(({ arn, redrive, refused, at }) => arn === stop.arn && redrive > stop.redrive && !refused && at <= time);

/** After a move, a tick may mean the run that its day was given by the earlier schedule. */
const ownRunsOf = (history, { dag, date, at }, until) => [
  history.run(dag, date),
  ...runsMeantBy(history, { dag, date, at, input: {} }, until),
];

/** A run stops only because a person stopped it, its execution or its backfill, or for its trigger; and then it does stop. */
export function* stops(history) {
  for (const run of history.runs) {
    for (const write of run.writes) {
      const { record, before, at } = write;
      if (record.stop && !before.stop) yield CHECKED;
      if (record.stop && !before.stop && !isAskedFor(run, write)) yield `unasked: ${run.name} was stopped`;
      const isRestart =
        before?.state === 'running' &&
        record.start.id === before.start.id &&
        record.execution?.arn !== before.execution?.arn;
      const stop = isRestart && stopOf(history, before.execution, at);
      if (stop && !isTakenBack(history, stop, at)) yield `lost: ${run.name} was restarted after a stop`;
    }
  }
  for (const { what, dag, date, at, answeredAt, error } of history.asked) {
    if (what !== 'cancel' || answeredAt === undefined || error) continue;
    // A date that has no run of its own names its one run with a key.
    const own = ownRunsOf(history, { dag, date, at }, answeredAt).flatMap((run) => run.recordsDuring(at, answeredAt));
    const keyed = history.runs.filter((run) => run.dag === dag && run.id.startsWith(`${date}_`));
    const records = own.some(Boolean) ? own : keyed.flatMap((run) => run.recordsDuring(at, answeredAt));
    if (!records.some((record) => record && (record.stop || isOver(record.state))))
      yield `lost: the cancel of ${dag} ${date}`;
  }
}

function isAskedFor(run, write) {
  const { history, dag, id } = run;
  const { before, by, at, index } = write;
  if (isStopByTrigger(run, write)) return true;
  // Whether its time was up is for `timing.ts` to say.
  if (isByTimeout(write)) return true;
  const resume = requestBehind(history, by, 'resume');
  if (resume && before.state === 'pending' && before.start.by === 'schedule') return passesOver(resume, run.time);
  if (by.event.name === 'cancel') {
    const hadNoOwnRun = (date) => !history.run(dag, date).recordsDuring(by.at, by.at).some(Boolean);
    const isNamed = (cancel) =>
      ownRunsOf(history, cancel, at).includes(run) || (id.startsWith(`${cancel.date}_`) && hadNoOwnRun(cancel.date));
    return history.asked.some((each) => each.what === 'cancel' && each.dag === dag && each.at <= at && isNamed(each));
  }
  const backfill = history.backfills.get(before.backfill?.id);
  return (
    stopOf(history, before.execution, at) ||
    backfill?.writes.some((each) => each.record.cancelling && each.index <= index)
  );
}

/** For the write that begins to cancel a backfill. One whose dag is gone can go no further. */
export function isBackfillCancelAskedFor(history, { record, before, by, at }) {
  const request = history.asked.find(({ what, arn }) => what === 'cancel backfill' && arn === by.event.caller?.arn);
  return request?.dag === record.dag || stopOf(history, before.execution, at) || !dagIn(by.version, record.dag);
}
