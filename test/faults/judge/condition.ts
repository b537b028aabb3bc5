// A task's `when` reaches the judge as plain data: false, `{ date }` for the run of that logical date, or `{ state }`
// for that end of the first task in its `after`. A mapped task may have `{ except }`, for every item but that value.

export function conditionText({ when, after }) {
  if (typeof when !== 'object') return when;
  if (when.except) return `{{ item | ne('${when.except}') }}`;
  if (when.date) return `{{ logical_date | eq('${when.date}') }}`;
  return `{{ tasks.${after[0]}.state | eq('${when.state}') }}`;
}

/** `open`, `skipped`, or `wait` while the task that it reads is not over. */
export function byCondition({ run }, { when = true, after }, moment) {
  const upstream = when.state && run.task(after[0]).settled(moment);
  if (when.state && !upstream) return 'wait';
  const holds = when === true || when.date === run.date || (upstream && upstream.state === when.state);
  return holds ? 'open' : 'skipped';
}
