import { expect, it } from 'vitest';
import { checkTemplates } from '../../lib/model/template/check.js';
import { renderOptions } from '../../lib/model/template/template.js';
import airflow from './fixtures/airflow-expressions.json' with { type: 'json' };

const [hourly] = airflow.runs;

function valuesOf({ timeZone, intervalStart, tick }) {
  const dates = { timeZone, logicalDate: Date.parse(tick), intervalStart: Date.parse(intervalStart) };
  return { dagId: 'orders', taskId: 'load', ...dates, params: { day: 'P' }, vars: { bucket: 'V' }, tasks: {} };
}

function refusalOf(text, run = hourly) {
  try {
    checkTemplates({ text }, {}, { ...valuesOf(run), upstream: [] });
  } catch (error) {
    return error.message;
  }
}

/** Makes every replacement that the refusal asks for, and gives what is then sent. */
function afterAdvice(text, run = hourly) {
  const refusal = refusalOf(text, run);
  const [, written, advised] = /(\{\{.*?\}\}) is Airflow's\. Write (\{\{.*?\}\})/.exec(refusal) ?? [];
  expect(advised, refusal).toBeDefined();
  const others = [...refusal.matchAll(/(\{\{[^{}]*\}\}) for (\{\{[^{}]*\}\})/g)].map(([, next, old]) => [old, next]);
  const changes = new Map([[written, advised], ...others]);
  const mended = text.replace(/\{\{.*?\}\}/g, (template) => changes.get(template) ?? template);
  expect(refusalOf(mended, run)).toBeUndefined();
  return renderOptions({ text: mended }, {}, valuesOf(run)).text;
}

it.each(Object.entries(airflow.values))("the advice for %s gives Airflow's value", (expression, expected) => {
  expect(airflow.runs.map((run) => afterAdvice(`{{ ${expression} }}`, run))).toEqual(expected);
});

it.each([
  ["{{ data_interval_start.strftime('%H:%M') }} {{ data_interval_end.strftime('%H:%M') }}", '23:00 00:00'],
  ["{{ execution_date.strftime('%H:%M') }} {{ next_execution_date.strftime('%H:%M') }}", '23:00 00:00'],
  [
    "{{ data_interval_start.format('YYYY-MM-DDTHH:mm') }} {{ data_interval_end.add(days=1).format('YYYYMMDD') }}",
    '2026-02-28T23:00 20260302',
  ],
  ['{{ ds }} {{ next_ds }}', '2026-02-28 2026-03-01'],
  ['{{ execution_date }} {{ data_interval_end }}', '2026-02-28T23:00:00Z 2026-03-01T00:00:00Z'],
  ['{{ prev_ds }} {{ ds }}', '2026-02-28 2026-03-01'],
  ['{{ execution_date - macros.timedelta(hours=2) }} {{ ts }}', '2026-02-28T22:00:00Z 2026-03-01T00:00:00Z'],
])('keeps the window %s open', (window, expected) => {
  expect(afterAdvice(window)).toBe(expected);
});

it("says how to keep Airflow 2's timing", () => {
  expect(refusalOf('{{ yesterday_ds }}')).toContain(
    'to keep that, write {{ data_interval_start | ds | add_days(-1) }}',
  );
  expect(refusalOf('{{ prev_ds }}')).toContain('with that timing it has no equivalent');
});

it.each([
  ['dag.dag_id', 'orders'],
  ['ti.task_id', 'load'],
  ["dag_run.conf['day']", 'P'],
  ['dag_run.conf.get("day", "x")', 'P'],
  ['var.value.bucket', 'V'],
  ["var.value.get('bucket')", 'V'],
])('the advice for %s names the same thing', (expression, expected) => {
  expect(afterAdvice(`{{ ${expression} }}`)).toBe(expected);
});

it.each([
  "ti.xcom_pull(task_ids='a')",
  'ti.try_number',
  'conn.warehouse.host',
  'var.json.settings.region',
  'prev_data_interval_end_success',
  'macros.datetime.now()',
  "data_interval_start.in_timezone('Asia/Seoul')",
  "data_interval_start.start_of('month')",
  'execution_date.replace(day=1)',
  "data_interval_start.format('MMM Do')",
  'execution_date - macros.timedelta(seconds=1)',
  'execution_date - macros.timedelta(days=params.back)',
  'execution_date + macros.dateutil.relativedelta.relativedelta(day=31)',
  "execution_date.strftime('%c')",
  "macros.ds_format(ds, '%Y-%d-%m', '%Y')",
  'macros.ds_add(ds_nodash, 1)',
])('says that %s has no equivalent', (expression) => {
  expect(refusalOf(`{{ ${expression} }}`)).toContain('has no equivalent');
});
