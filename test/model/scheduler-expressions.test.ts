import { Cron } from 'croner';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { schedulerExpressions } from '../../lib/model/time/scheduler-expressions.js';
import { DAY } from '../../lib/model/time/time.js';
import { timetable } from '../../lib/model/time/timetable.js';

const LIST = String.raw`(\*|\d+/\d+|\d+(-\d+)?(,\d+(-\d+)?)*)`;
const DAYS = String.raw`((${LIST}|L|LW|\d+W) ${LIST} \?|\? ${LIST} (\*|[1-7](-[1-7])?(,[1-7](-[1-7])?)*|[1-7]L|[1-7]#[1-5]))`;
const SCHEDULER_SYNTAX = new RegExp(`^cron\\(${LIST} ${LIST} ${DAYS} ${LIST}\\)$`);

/** An independent reading, by croner. It wants seconds first, and can count weekdays from Sunday as 1. */
function deliveries(expression, from, to) {
  const pattern = `0 ${expression.slice('cron('.length, -1).replace('?', '*')}`;
  const cron = new Cron(pattern, { utcOffset: 0, alternativeWeekdays: true, sloppyRanges: true });
  const found = [];
  for (let at = cron.nextRun(new Date(from - 1000)); at && at.getTime() <= to; at = cron.nextRun(at)) {
    found.push(at.getTime());
  }
  return found;
}

function field(min, max, names = []) {
  const number = fc.integer({ min, max });
  const value = names.length > 0 ? fc.oneof(number, fc.constantFrom(...names)) : number;
  const step = fc.integer({ min: 2, max: max - min });
  const item = fc.oneof(
    value.map(String),
    fc.tuple(value, value).map(([from, to]) => `${from}-${to}`),
    fc.tuple(value, value, step).map(([from, to, every]) => `${from}-${to}/${every}`),
    fc.tuple(fc.oneof(fc.constant('*'), value), step).map(([from, every]) => `${from}/${every}`),
  );
  return fc.array(item, { minLength: 1, maxLength: 2 }).map(String);
}

const any = fc.constant('*');
const dates = fc.oneof(field(1, 31), fc.constantFrom('L', 'LW', '1W', '15W', '28W', '30W', '31W', '1,L'));
const weekdays = (min) =>
  fc.oneof(
    field(min, 7, ['SUN', 'mon', 'Fri', 'SAT']),
    fc.tuple(fc.integer({ min, max: 7 }), fc.constantFrom('L', '#1', '#3', '#5')).map((parts) => parts.join('')),
  );
const months = fc.oneof(any, field(1, 12, ['JAN', 'dec']));
const dayFields = fc.oneof(
  fc.tuple(fc.oneof(any, dates), months, fc.oneof(any, weekdays(0))),
  fc.tuple(dates, months, fc.constant('?'), fc.constantFrom('*', '2028', '2027/2')),
  fc.tuple(fc.constant('?'), months, weekdays(1), fc.constantFrom('*', '2026-2027')),
);
const write = (fields) => (fields.length === 6 ? `cron(${fields.join(' ')})` : fields.join(' '));

function expectSameTicks(schedule, from, to) {
  let expressions: string[];
  try {
    expressions = schedulerExpressions(schedule);
  } catch (error) {
    fc.pre(!error.message.includes('never fires'));
    throw error;
  }
  for (const expression of expressions) expect(expression).toMatch(SCHEDULER_SYNTAX);
  const delivered = new Set(expressions.flatMap((expression) => deliveries(expression, from, to)));
  expect([...timetable(schedule, 'UTC').between(from, to)]).toEqual([...delivered].sort((a, b) => a - b));
}

describe("Scheduler's expressions", () => {
  it.each([
    ['@daily', ['cron(0 0 * * ? *)']],
    ['*/15 9-17 * * 1-5', ['cron(0/15 9-17 ? * 2-6 *)']],
    ['0 6 * * 7', ['cron(0 6 ? * 1 *)']],
    ['0 6 * * FRI-MON', ['cron(0 6 ? * 1-2,6-7 *)']],
    ['0 0 13 * 5', ['cron(0 0 13 * ? *)', 'cron(0 0 ? * 6 *)']],
    ['0 0 30 2 5', ['cron(0 0 ? 2 6 *)']],
    ['0 0 1,L * *', ['cron(0 0 1 * ? *)', 'cron(0 0 L * ? *)']],
    ['0 0 * * 1#1,fri#l', ['cron(0 0 ? * 2#1 *)', 'cron(0 0 ? * 6L *)']],
    ['cron(0 6 * * * 2026-2028)', ['cron(0 6 * * ? 2026-2028)']],
  ])('for %s are %j', (schedule, expressions) => {
    expect(schedulerExpressions(schedule)).toEqual(expressions);
  });

  it('are refused when too long for Scheduler', () => {
    expect(() => schedulerExpressions('cron(0 0 1 1 ? */2,*/3)')).toThrow('256 characters');
  });

  it('pick the same days as the timetable', () => {
    const schedules = dayFields.map((fields) => write(['30', '6', ...fields]));
    fc.assert(
      fc.property(schedules, (schedule) => expectSameTicks(schedule, Date.UTC(2027, 0), Date.UTC(2029, 0))),
      { seed: 7, numRuns: 300 },
    );
  });

  it('pick the same times of day as the timetable', () => {
    const from = Date.UTC(2027, 0);
    fc.assert(
      fc.property(fc.oneof(any, field(0, 59)), fc.oneof(any, field(0, 23)), (minute, hour) =>
        expectSameTicks(`${minute} ${hour} * * *`, from, from + DAY),
      ),
      { seed: 7, numRuns: 100 },
    );
  });
});
