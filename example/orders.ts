import { dag, databricksRunNow, dbtCloudJob, noop, runCode, snowflakeCheck, waitForDag } from '../lib/index.js';

export const orders = dag('orders', {
  description: 'Builds and checks the order tables, then updates the sales forecast',
  tags: ['finance'],
  schedule: '0 6 * * *',
  timeZone: 'Europe/Berlin',
  params: { region: 'emea' },
  lateAfterSeconds: 2 * 3600,
  alertOn: ['run_failed', 'late', 'recovered'],
  tasks: {
    // The same morning's run of the other dag.
    ingested: waitForDag({ dag: 'ingest' }),
    model: dbtCloudJob({ job: '123', retries: 1, pool: 'warehouse', after: ['ingested'] }),
    check: snowflakeCheck({
      sql: `
        SELECT order_id FROM daily_orders
        WHERE day = '{{ ds }}' AND region = {{ params.region }} AND (customer_id IS NULL OR total < 0)`,
      expect: 'no_rows',
      pool: 'warehouse',
      after: ['model'],
    }),

    // A branch: the forecast is retrained once a month, and on other days it only takes in the new orders.
    calendar: runCode({ entry: new URL('./calendar.ts', import.meta.url), input: { day: '{{ ds }}' } }),
    retrain: databricksRunNow({
      job: '411',
      jobParameters: { month: '{{ tasks.calendar.output.lastMonth }}' },
      when: '{{ tasks.calendar.output.closesBooks }}',
      after: ['check', 'calendar'],
    }),
    score: databricksRunNow({
      job: '412',
      jobParameters: { day: '{{ ds }}' },
      when: '{{ tasks.calendar.output.closesBooks | not }}',
      after: ['check', 'calendar'],
    }),
    done: noop({ after: ['retrain', 'score'], triggerRule: 'none_failed_min_one_success' }),
  },
});
