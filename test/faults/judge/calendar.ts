// Just enough of a calendar for the schedules of these tests: whole hours of every day, in zones that keep one offset.

export const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const OFFSET_HOURS = { UTC: 0, 'Pacific/Tarawa': 12 };

const wallClock = ({ timeZone = 'UTC' }, time) => new Date(time + OFFSET_HOURS[timeZone] * HOUR);
export const instant = (time) => new Date(time).toISOString().replace('.000', '');
export const dayOf = (dag, time) => wallClock(dag, time).toISOString().slice(0, 10);

export function isTick(dag, time) {
  if (!dag?.schedule || time % HOUR !== 0) return false;
  const [, hours] = /^0 ([\d,]+) \* \* \*$/.exec(dag.schedule);
  return hours.split(',').includes(String(wallClock(dag, time).getUTCHours()));
}

export function ticksBetween(dag, from, to) {
  const ticks = [];
  for (let time = Math.ceil(from / HOUR) * HOUR; time <= to; time += HOUR) if (isTick(dag, time)) ticks.push(time);
  return ticks;
}

export const latestTick = (dag, time) => ticksBetween(dag, time - 25 * HOUR, time).at(-1) ?? time;
export const intervalStart = (dag, time) => ticksBetween(dag, time - 25 * HOUR, time - 1).at(-1) ?? time;
