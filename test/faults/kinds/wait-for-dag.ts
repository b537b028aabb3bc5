import { waitForDag as make } from '../../../lib/index.js';
import { dayOf, isDaily, latestTick, MINUTE, nextTick, ticksOfDay } from '../judge/calendar.js';
import { dagIn } from '../judge/dags.js';
import { between, isGood, isOver, latest, momentsDuring } from '../judge/history.js';
import { foundDuring, periodOf, periodsAt, runsOfTick } from '../judge/periods.js';
import { planOf } from '../judge/rules/backfills.js';
import { isTimeUp, timedOutAs } from './sensors.js';

// A task that waits for a run of another dag. It is given no `date` in these tests.

/** What its first look may have settled on: a `run`, or a `tick` of the other `dag` as it then was. */
function awaitedBy(task, end) {
  const { run, specs } = task;
  const look = between(task.writes, task.startAt(end), end).find(({ record }) => record.sensor) ?? end;
  return foundDuring(run.history, specs[0].dag, look.by.at, look.at, (dag, moment) => {
    if (!dag.schedule) return { dag, run: run.history.run(dag.id, run.date) };
    const tick = latestTick(dag, run.time);
    const ofOldSchedule = periodsAt(run.history, dag.id, moment)
      .filter((each) => each.tick && each.run.time > tick && each.run.time <= run.time)
      .sort((a, b) => a.run.time - b.run.time);
    return { dag, tick, run: ofOldSchedule.at(-1)?.run };
  });
}

/** The tick of a schedule that stands in for the awaited one: the same day's, or the one whose interval contains it. */
function tickUnder(dag, awaited) {
  const isSameDay = isDaily(dag) && isDaily(awaited.dag);
  return isSameDay ? ticksOfDay(dag, dayOf(awaited.dag, awaited.tick))[0] : nextTick(dag, awaited.tick - 1);
}

function runsAwaited(history, awaited, dag, moment) {
  if (awaited.run) return [awaited.run];
  const found = runsOfTick(history, awaited.dag, awaited.tick, moment);
  return found.length > 0 ? found : runsOfTick(history, dag, tickUnder(dag, awaited), moment);
}

function isThere(run, id, moment) {
  const state = run.at(moment)?.state;
  if (id === undefined || state === undefined) return state === 'succeeded';
  const task = run.task(id);
  const end = task.standing(moment);
  return isGood(end?.state) && (end.state === 'succeeded' || isOver(state) || Boolean(task.settled(moment)));
}

/** For a tick that has no run. It is wrong to give up on one that this version's schedule went on to start. */
function willNeverRun(history, awaited, dag, moment, end) {
  const isAhead = (backfill) => {
    const { state, cancelling, stoppedAt, dag: id } = latest(backfill.writes, moment)?.record ?? {};
    if (id !== dag.id || !(state === 'running' || state === 'paused') || cancelling || stoppedAt) return false;
    const plan = planOf(backfill);
    const ahead = plan.ticks.slice(latest(backfill.writes, moment).record.cursor.position);
    return ahead.includes(tickUnder(plan.dag, { dag, tick }));
  };
  const tick = tickUnder(dag, awaited);
  const wasScheduled = runsOfTick(history, dag, tick, { index: Infinity }).some((run) => {
    const { start, tick: its } = periodOf(run, run.starts[0]);
    return start.record.start.by === 'schedule' && start.by.version === end.by.version && its === tick;
  });
  return end.at - tick > 10 * MINUTE && !wasScheduled && ![...history.backfills.values()].some(isAhead);
}

/** A new schedule owes the day that the old one would have run next. Where no schedule fires, a waiter cannot know that it never will. */
function isOwedButNotFired({ ticks, versions: [first] }, awaited, dag) {
  const old = dag && dagIn(first, dag.id);
  if (ticks || !old?.schedule || !isDaily(dag) || (old.schedule === dag.schedule && old.timeZone === dag.timeZone))
    return false;
  return dayOf(dag, tickUnder(dag, awaited)) >= dayOf(old, nextTick(old, first.at));
}

export const waitForDag = {
  make,
  ends(task, end, { isOpen, isRetired }) {
    if (!isOpen) return { states: isRetired ? ['skipped'] : [] };
    const { history } = task.run;
    const dag = dagIn(end.by.version, task.specs[0].dag);
    const endAt = (awaited, moment, spec) => {
      const runs = runsAwaited(history, awaited, dag ?? awaited.dag, moment);
      const isOut = isTimeUp(task, end) ? timedOutAs(task) : [];
      if (runs.length > 0) return runs.flatMap((run) => (isThere(run, spec.task, moment) ? 'succeeded' : isOut));
      if (!willNeverRun(history, awaited, dag ?? awaited.dag, moment, end)) return isOut;
      return isOwedButNotFired(history, awaited, dag) ? ['failed', isOut].flat() : 'failed';
    };
    const sightings = awaitedBy(task, end).flatMap((awaited) =>
      momentsDuring(history, end.by.at, end.at).flatMap((moment) =>
        task.specs.flatMap((spec) => endAt(awaited, moment, spec)),
      ),
    );
    return { states: [...new Set(sightings)] };
  },
};
