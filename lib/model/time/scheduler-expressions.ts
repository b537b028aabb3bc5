import { Refusal } from '../errors.js';
import { parseCron } from './cron.js';
import type { DayRule } from './cron-days.js';
import { FIELDS, type Field } from './cron-field.js';

const MAX_EXPRESSION_LENGTH = 256;

/**
 * The `cron(...)` expressions that together make EventBridge Scheduler deliver a schedule's ticks. Scheduler takes
 * only one of the two day fields, and `L`, `W` and `#` only on their own, so each way to pick days gets an expression.
 * Two of them may deliver the same tick.
 */
export function schedulerExpressions(schedule: string): string[] {
  const cron = parseCron(schedule);
  const time = `${writeValues(cron.minutes, FIELDS.minute)} ${writeValues(cron.hours, FIELDS.hour)}`;
  const months = writeValues(cron.months, FIELDS.month);
  const years = cron.years ? writeValues(cron.years, FIELDS.year) : '*';
  const expressions = cron.days
    .map(dayFields)
    .map(({ date = '?', weekday = '?' }) => `cron(${time} ${date} ${months} ${weekday} ${years})`);
  if (expressions.some((expression) => expression.length > MAX_EXPRESSION_LENGTH)) {
    throw new Refusal(
      'InvalidDag',
      `The schedule ${JSON.stringify(schedule)} needs more than the ${MAX_EXPRESSION_LENGTH} characters that EventBridge Scheduler takes. Shorten its lists.`,
    );
  }
  return [...new Set(expressions)];
}

function dayFields(rule: DayRule): { date?: string; weekday?: string } {
  switch (rule.kind) {
    case 'dates':
      return { date: writeValues(rule.dates, FIELDS.day) };
    case 'lastDay':
      return { date: 'L' };
    case 'lastWorkday':
      return { date: 'LW' };
    case 'nearestWorkday':
      return { date: `${rule.date}W` };
    case 'weekdays': {
      const fromOne = rule.weekdays.map((weekday) => weekday + 1);
      return { weekday: writeValues(fromOne, FIELDS.eventBridgeWeekday) };
    }
    case 'nthWeekday':
      return { weekday: `${rule.weekday + 1}#${rule.nth}` };
    case 'lastWeekday':
      return { weekday: `${rule.weekday + 1}L` };
  }
}

/** Only forms that Scheduler documents: no range that wraps around, and no step in the day-of-week field. */
function writeValues(values: readonly number[], field: Field): string {
  if (values.length === field.max - field.min + 1) return '*';
  const [first = 0, second = 0] = values;
  const step = second - first;
  const stepsToTheEnd =
    values.every((value, index) => value === first + index * step) && first + values.length * step > field.max;
  if (values.length > 3 && step > 1 && stepsToTheEnd && field !== FIELDS.eventBridgeWeekday) return `${first}/${step}`;
  const starts = values.filter((value) => !values.includes(value - 1));
  const ends = values.filter((value) => !values.includes(value + 1));
  return starts.map((start, index) => (start === ends[index] ? start : `${start}-${ends[index]}`)).join(',');
}
