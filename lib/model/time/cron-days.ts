/** One way to pick days of a month. Sunday is 0, and a workday is Monday to Friday. */
export type DayRule =
  | { kind: 'dates'; dates: number[] }
  | { kind: 'lastDay' }
  | { kind: 'lastWorkday' }
  | { kind: 'nearestWorkday'; date: number }
  | { kind: 'weekdays'; weekdays: number[] }
  | { kind: 'nthWeekday'; weekday: number; nth: number }
  | { kind: 'lastWeekday'; weekday: number };

const SUNDAY = 0;
const SATURDAY = 6;

/** The dates, in order, that any of the rules picks in a month (1 to 12). */
export function daysOfMonth(rules: readonly DayRule[], year: number, month: number): number[] {
  const end = new Date(Date.UTC(year, month, 0));
  const length = end.getUTCDate();
  const lastWeekday = end.getUTCDay();
  const weekdayOf = (date: number) => (lastWeekday + 35 + date - length) % 7;

  const nearestWorkday = (date: number) => {
    if (weekdayOf(date) === SATURDAY) return date === 1 ? 3 : date - 1;
    if (weekdayOf(date) === SUNDAY) return date === length ? date - 2 : date + 1;
    return date;
  };

  const picks = (rule: DayRule, date: number): boolean => {
    switch (rule.kind) {
      case 'dates':
        return rule.dates.includes(date);
      case 'lastDay':
        return date === length;
      case 'lastWorkday':
        return date === nearestWorkday(length);
      case 'nearestWorkday':
        return rule.date <= length && date === nearestWorkday(rule.date);
      case 'weekdays':
        return rule.weekdays.includes(weekdayOf(date));
      case 'nthWeekday':
        return weekdayOf(date) === rule.weekday && Math.ceil(date / 7) === rule.nth;
      case 'lastWeekday':
        return weekdayOf(date) === rule.weekday && date + 7 > length;
    }
  };

  const dates: number[] = [];
  for (let date = 1; date <= length; date++) {
    if (rules.some((rule) => picks(rule, date))) dates.push(date);
  }
  return dates;
}
