const [SUNDAY, MONDAY, SATURDAY] = [0, 1, 6];

/** Finance closes a month's books on the first weekday of the next. `day` is a date such as 2026-03-02. */
export default async function calendar({ day }: { day: string }) {
  const date = new Date(day);
  const [weekday, dayOfMonth] = [date.getUTCDay(), date.getUTCDate()];
  const isWeekend = weekday === SATURDAY || weekday === SUNDAY;
  const closesBooks = dayOfMonth === 1 ? !isWeekend : weekday === MONDAY && dayOfMonth <= 3;
  const endOfLastMonth = new Date(date.setUTCDate(0));
  return { closesBooks, lastMonth: endOfLastMonth.toISOString().slice(0, 7) };
}
