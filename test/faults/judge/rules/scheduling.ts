import { MINUTE } from '../calendar.js';
import { CHECKED } from '../checked.js';
import { between, isOver, latest } from '../history.js';
import { awaitedPast, decisionsOn, readyingsOf } from '../readiness.js';

/** A task is let run only in a running run, and as its upstream tasks and its past say, whether or not it runs a job. */
export function* scheduling({ tasks }) {
  for (const task of tasks) {
    for (const write of readyingsOf(task).filter((each) => task.run.nodeOf(task, each))) {
      yield CHECKED;
      const { state, stop, start } = task.run.at(write);
      if (state !== 'running' || stop || start.id !== write.record.tryId.startId)
        yield `early: ${task.name} was let run by a start that was over`;
      else if (!decisionsOn(task, write).includes('open')) yield `early: ${task.name} was let run out of turn`;
    }
  }
}

/** Far longer than the calls of an advance take, and far shorter than the time between two sweeps. */
const PROMPTLY = MINUTE;
/** For this long a fault may still be holding something up. */
const AFTERMATH = 3 * MINUTE;

function wasCalm({ faults, outages, asked, deployedAt }, from, to) {
  const struck = [...faults, ...asked.flatMap(({ what, at }) => (what === 'crash' || what === 'stop' ? at : []))];
  return (
    !deployedAt.some((at) => at <= to) &&
    !struck.some((at) => at >= from - AFTERMATH && at <= to) &&
    !outages.some((outage) => outage.from <= to && outage.to >= from - AFTERMATH)
  );
}

const lastOpening = ({ writes }, moment) =>
  latest(
    writes.filter(({ record, before }) => record.state !== before?.state || record.stop?.id !== before.stop?.id),
    { index: moment.index - 0.5 },
  );

/** When the task last had a past to wait for. */
function pastHeldUntil(task, { index }) {
  const { history, dag } = task.run;
  const moments = history.writes.filter((each) => each.index <= index && each.record?.dag === dag);
  return moments.findLast((each) => awaitedPast(task, { ...each, index: each.index - 0.5 }));
}

/**
 * Where nothing went wrong, nothing is left to the sweeper: a task has its turn as soon as what it waits for has ended,
 * and a run ends with its last task. The sweeper would otherwise hide an advance that a race has lost.
 */
export function* promptness(history) {
  function* since(causes, effect, problem) {
    const from = Math.max(...causes.flatMap((cause) => cause?.at ?? []));
    if (!wasCalm(history, from, Math.min(effect.at, from + PROMPTLY))) return;
    yield effect.at - from > PROMPTLY ? `slow: ${problem}` : CHECKED;
  }
  for (const run of history.runs) {
    for (const task of run.tasks) {
      for (const write of readyingsOf(task)) {
        const upstream = task.ancestors(write).map(({ ends }) => latest(ends, write));
        const past = task.may('dependsOnPast', true) ? pastHeldUntil(task, write) : undefined;
        const own = between(task.writes, task.startAt(write), { index: write.index - 0.5 }).findLast(
          ({ record }) => record.launch,
        );
        const causes = [lastOpening(run, write), task.startAt(write), ...upstream, past, own];
        yield* since(causes, write, `${task.name} was left waiting for its turn`);
      }
    }
    for (const close of run.writes.filter(({ record, before }) => isOver(record.state) && before.state === 'running')) {
      // An end that the scheduler itself stores may be just as late.
      const ends = run.tasks.map(({ ends }) =>
        latest(
          ends.filter(({ before, mark }) => before?.launch || mark || before?.waiting?.reason === 'deployment'),
          close,
        ),
      );
      const held = close.record.error ? close : undefined;
      const cancels = run.tasks.map(({ cancels }) => latest(cancels, close));
      const pasts = run.tasks.map((task) => (task.may('dependsOnPast', true) ? pastHeldUntil(task, close) : undefined));
      const causes = [
        lastOpening(run, close),
        run.startAt(close),
        latest(run.retries, close),
        held,
        ...ends,
        ...cancels,
        ...pasts,
      ];
      yield* since(causes, close, `${run.name} was left open after its last task`);
    }
  }
}
