import { Cron } from 'croner';
import { errorInfo } from '../../model/errors.js';
import { DAY, HOUR, MINUTE } from '../../model/time/time.js';
import { TemplateError } from '../errors.js';

/** The first tick later than an instant, if there is one. */
export type NextTick = (afterMs: number) => number | undefined;

const UNIT_MS = { minute: MINUTE, hour: HOUR, day: DAY };

/** Reads an expression as EventBridge Scheduler does. A rate first fires at `anchorMs`. */
export function parseScheduleExpression(expression: string, timeZone: string, anchorMs: number): NextTick {
  const rate = /^rate\(([1-9]\d*) (minute|hour|day)s?\)$/.exec(expression);
  if (rate) {
    const period = Number(rate[1]) * UNIT_MS[rate[2] as keyof typeof UNIT_MS];
    return (after) => anchorMs + Math.max(0, Math.floor((after - anchorMs) / period) + 1) * period;
  }
  try {
    const fields = /^cron\((.*)\)$/.exec(expression)?.[1]?.split(' ') ?? [];
    if (fields.length !== 6) throw new Error('it is neither rate(...) nor cron(...) with six fields');
    if ((fields[2] === '?') === (fields[4] === '?')) throw new Error('exactly one of the day fields must be ?');
    return cronTicks(fields, timeZone);
  } catch (error) {
    throw new TemplateError(`The local engine cannot run the schedule ${expression}: ${errorInfo(error).message}`);
  }
}

/**
 * Scheduler skips a local time that does not exist and fires a repeated one once, before the shift. croner has other
 * rules, so it only lists wall-clock times (written as if they were UTC) and the zone is applied here.
 */
function cronTicks(fields: string[], timeZone: string): NextTick {
  const pattern = `0 ${fields.join(' ').replace('?', '*')}`;
  const cron = new Cron(pattern, { utcOffset: 0, alternativeWeekdays: true, sloppyRanges: true });
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  const offsetAt = (instant: number): number => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(instant)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
  };
  return (after) => {
    for (let wall = cron.nextRun(new Date(after + offsetAt(after))); wall; wall = cron.nextRun(wall)) {
      const time = wall.getTime();
      const first = [time - offsetAt(time - DAY), time - offsetAt(time + DAY)].find(
        (instant) => instant + offsetAt(instant) === time,
      );
      if (first !== undefined && first > after) return first;
    }
    return undefined;
  };
}
