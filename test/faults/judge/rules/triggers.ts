import { attemptsOf, hasTimedOut, owedRerun, triggeredBy } from '../../kinds/other-dags.js';
import { gatesOf } from '../gate.js';
import { between, isOver, latest } from '../history.js';

/** The task that made this start of the run, and the write in which it decided to. */
export function triggerOf(run, { id, origin }) {
  const task = origin && run.history.run(origin.dag, origin.logicalDate).task(origin.task);
  const begun = task?.writes.find(({ record }) => record.intent?.key === id);
  return begun && triggeredBy(task) === run ? { task, begun } : undefined;
}

/** A triggered run is its task's job: started once for each attempt, past the gate, and afresh only for a rerun. */
export function* triggers({ runs }) {
  for (const run of runs) {
    for (const start of run.starts) {
      const trigger = triggerOf(run, start.record.start);
      for (const problem of trigger ? problemsWith(run, start, trigger) : [])
        yield `trigger: ${trigger.task.name} ${problem}`;
    }
  }
}

function* problemsWith(run, start, { task, begun }) {
  const { record, before } = start;
  const { state, stop } = task.run.at(begun);
  if (state !== 'running' || stop || task.isCancelled(begun) || !gatesOf(task, begun).has('open'))
    yield 'began when it should not have';
  if (run.starts.filter((each) => each.record.start.id === record.start.id).length > 1) yield 'started its run twice';
  if (between(attemptsOf(task), task.startAt(begun), begun).length > task.most('retries'))
    yield 'went beyond its retries';
  if (before && !isOver(before.state)) yield 'started a run that was not over';

  const isAfresh = record.generation > before?.generation;
  if (before && isAfresh !== Boolean(owedRerun(task, begun)))
    yield isAfresh ? 'reran its run unasked' : 'did not rerun its run';
  if (before?.state === 'succeeded' && !isAfresh) yield 'started a run that had succeeded';

  const end = task.ends.find(({ index }) => index > begun.index);
  const isLeft =
    end && !end.mark && end.index > start.index && latest(run.starts, end) === start && run.retries.length === 0;
  const isOpen = isLeft && run.recordsDuring(end.by.at, end.at).every((each) => each && !isOver(each.state));
  if (isOpen && !end.record.unanswered && !task.run.at(end).error)
    yield 'ended while the run that it had started went on';
}

/** Whether a task that started this run stops it, and was itself stopped or timed out. */
export function isStopByTrigger(run, write) {
  const starters = run.starts.flatMap(
    (start) => (start.index < write.index && triggerOf(run, start.record.start)?.task) || [],
  );
  return starters.some(
    (task) =>
      task.writes.some(({ by }) => by === write.by) &&
      (task.run.recordsDuring(write.by.at, write.at).some((each) => each?.stop) ||
        task.isCancelled(write) ||
        hasTimedOut(task, write)),
  );
}
