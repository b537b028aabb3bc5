import {
  DAY,
  dayOf,
  HOUR,
  instant,
  isDaily,
  MINUTE,
  midnightOf,
  nextTick,
  previousTick,
  ticksBetween,
  ticksOfDay,
} from '../calendar.js';
import { CHECKED } from '../checked.js';
import { dagIn } from '../dags.js';
import { isOver, momentsDuring, versionsDuring } from '../history.js';
import { periodOf, periodsAt, runsOfTick } from '../periods.js';
import { passesOver, wasEverPaused } from './pauses.js';

/** Scheduler's tick may be lost, and a new schedule may go unnoticed. The sweeper has had two rounds after this long. */
const GRACE = 15 * MINUTE;
const THE_END = { index: Infinity };

/** A period runs once, whatever the schedule was: none gets a second run, none is dropped, and intervals meet. */
export function* periods(history) {
  for (const run of history.runs.filter(({ starts }) => starts.length > 0)) {
    const period = periodOf(run, run.starts[0]);
    yield CHECKED;
    yield* secondRun(history, period);
    for (const start of new Set(run.starts.map((each) => periodOf(run, each).start))) {
      yield* wrongInterval(history, periodOf(run, start));
    }
  }
  // Without catchup, only the latest of the ticks that an outage has cost is run.
  if (!history.ticks || history.outages.some(({ of, from, to }) => of === 'aws' && to - from > HOUR)) return;
  for (const { id } of history.versions[0].dags) {
    // A pause may pass over the days that an earlier schedule still owed.
    if (wasEverPaused(history, id) && spansOf(history, id).length > 1) continue;
    yield* dropped(history, spansOf(history, id));
    yield* gaps(history, id);
  }
}

function* secondRun(history, { run, dag, tick, day, start }) {
  if (tick === undefined || run.isKeyed) return;
  const justBefore = { index: start.index - 0.5 };
  const isRepeatAskedFor = (other) =>
    start.request?.input.reprocess === 'completed' &&
    isOver(other.at(justBefore).state) &&
    !(day && periodOf(other, justBefore).day);
  const others = runsOfTick(history, dag, tick, justBefore).filter((other) => !isRepeatAskedFor(other));
  for (const other of others) yield `twice: ${run.name} repeats the period of ${other.date}`;
}

function* wrongInterval(history, period) {
  const { run, start, since, until } = period;
  const meetsNext = () =>
    momentsDuring(history, start.by.at, start.at).some((moment) =>
      periodsAt(history, run.dag, moment).some((next) => next.run.time > run.time && next.since === until),
    );
  if (until !== run.time && !meetsNext()) yield `interval: that of ${run.name} ends at ${instant(until)}`;
  const moments = momentsDuring(history, start.by.at, start.at).filter(({ index }) => index <= start.index);
  const allowed = new Set(moments.flatMap((moment) => beginningsOf(history, period, moment)));
  if (!allowed.has(since))
    yield `interval: that of ${run.name} begins at ${instant(since)}, not ${[...allowed].map(instant).join(' or ')}`;
}

/** Where a new run's interval may begin, given the runs that there are at this moment. */
function beginningsOf(history, { run, dag, time, tick, start }, moment) {
  const natural = previousTick(dag, time) ?? time;
  if (tick === undefined || run.isKeyed) return [natural];
  const others = periodsAt(history, run.dag, moment);
  const lastEnd = Math.max(...others.flatMap((each) => (each.tick && each.run.time < run.time ? each.until : [])));
  const dayBefore =
    isDaily(dag) && others.find(({ day, tick }) => day === dayOf(dag, natural) && (tick || lastEnd < natural));
  if (dayBefore || lastEnd >= natural) {
    // After a change of zone, the day before can have ended later than this one does.
    const end = Math.min(run.time, Math.max(lastEnd, dayBefore?.until ?? 0));
    return [start.request?.input.reprocess === 'completed' ? Math.min(end, dayBefore?.until ?? natural) : end];
  }
  // After a move it may reach back to the old schedule's last tick, which with catchup may be long ago.
  // Whether it had to is for `gaps` to say.
  const oldEnds = spansOf(history, run.dag)
    .filter(({ dag: old, until }) => old?.schedule && until <= start.at)
    .flatMap(({ dag: old, until }) =>
      ticksBetween(old, (old.catchup ? midnightOf(old, old.startDate) : until - GRACE) - DAY, until + GRACE),
    );
  // To a function that is behind, a schedule that was deployed while it ran looks like the old one.
  const newer = versionsDuring(history, start.by.at, start.at).filter((version) => version !== start.by.version);
  for (const other of newer.map((version) => dagIn(version, run.dag))) {
    if (other?.schedule) oldEnds.push(...ticksBetween(other, natural - 2 * DAY, natural));
  }
  return [natural, ...oldEnds.map((end) => Math.max(end, lastEnd)).filter((end) => end < natural)];
}

/** The stretches of time, `from` and `until`, in each of which the `dag` kept its schedule and zone. */
function spansOf({ versions, endedAt }, id) {
  const all = versions.map((version) => ({ dag: dagIn(version, id), from: version.at }));
  const keyOf = ({ dag } = {}) => `${dag?.schedule} ${dag?.timeZone ?? 'UTC'}`;
  const moves = all.filter((span, place) => place === 0 || keyOf(span) !== keyOf(all[place - 1]));
  return moves.map((span, place) => ({ ...span, until: moves[place + 1]?.from ?? endedAt }));
}

/** Whether an earlier daily schedule's tick of that day has a run, which may be one that somebody made at its very instant. */
function hadDay(history, old, day) {
  return old?.schedule && isDaily(old) && runsOfTick(history, old, ticksOfDay(old, day)[0], THE_END).length > 0;
}

function* dropped(history, spans) {
  for (const [place, { dag, from, until }] of spans.entries()) {
    if (!dag?.schedule || (place > 0 && until - from < GRACE)) continue;
    for (const tick of ticksBetween(dag, dueFrom(spans.slice(0, place + 1)), until - GRACE)) {
      const isPassedOver = history.asked.some((each) => each.dag === dag.id && passesOver(each, tick));
      // A new schedule goes on where the old one stopped, so it adds no run before the dag's first.
      if (place > 0 && dag.catchup && tick <= firstIntervalStart(history, dag.id)) continue;
      // An interval is stretched past its own tick to meet that of a run which was made ahead of it.
      const isMet = periodsAt(history, dag.id, THE_END).some((each) => each.run.time < tick && tick <= each.until);
      if (isDaily(dag) && spans.slice(0, place).some((old) => hadDay(history, old.dag, dayOf(dag, tick)))) continue;
      if (!isPassedOver && !isMet && runsOfTick(history, dag, tick, THE_END).length === 0)
        yield `dropped: the tick of ${dag.id} for ${instant(tick)}`;
    }
  }
}

function firstIntervalStart(history, id) {
  const scheduled = periodsAt(history, id, THE_END).filter(({ start }) => start.record.start.by === 'schedule');
  return scheduled.length === 0 ? -Infinity : Math.min(...scheduled.map(({ since }) => since));
}

/** The time from which each tick of the last of these spans is due a run. It is before the span if a day is still owed. */
function dueFrom(spans) {
  const [{ dag, from }, old] = spans.toReversed();
  if (dag.catchup) return midnightOf(dag, dag.startDate);
  if (!old) return from;
  if (!isDaily(dag) || !old.dag?.schedule) return from + GRACE;
  const firstOwed = nextTick(old.dag, isDaily(old.dag) ? dueFrom(spans.slice(0, -1)) - 1 : from + GRACE);
  return midnightOf(dag, dayOf(old.dag, firstOwed));
}

/** From a dag's first scheduled run to its last, every hour is in the interval of some run. */
function* gaps(history, id) {
  const all = history.runs
    .filter(({ dag, isKeyed }) => dag === id && !isKeyed)
    .flatMap((run) => run.starts.map((start) => periodOf(run, start)));
  const scheduled = all.filter(({ start }) => start.record.start.by === 'schedule').map(({ tick }) => tick);
  // A tick that a person ran ahead of time can be the old schedule's last, though those before it never come.
  const ahead = all.filter(({ tick, start, dag }) => {
    const isMovedBefore = (span) => span.dag?.schedule !== dag.schedule && span.from > start.by.at && span.from < tick;
    return start.at < tick && spansOf(history, id).some(isMovedBefore);
  });
  for (let time = scheduled[0] + HOUR; time <= Math.max(...scheduled); time += HOUR) {
    if (ahead.some(({ start, since, dag }) => start.at < nextTick(dag, time - 1) && time <= since)) continue;
    if (!all.some(({ tick, since, until }) => tick !== undefined && since < time && time <= until))
      return yield `gap: no run of ${id} covers ${instant(time)}`;
  }
}
