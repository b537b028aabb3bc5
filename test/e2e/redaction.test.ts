import { GetExecutionHistoryCommand } from '@aws-sdk/client-sfn';
import { expect, onTestFinished, test } from 'vitest';
import { runText } from '../../lib/cli/run-text.js';
import { dag, noop, pagerDuty, slack, snowflakeCheck, snowflakeSql, triggerDag, waitForSql } from '../../lib/index.js';
import { PagerDutyStandIn, SlackStandIn } from '../../lib/testing/index.js';
import { rawTable } from '../support/items.js';
import { assembly, startWorld } from '../support/world.js';
import { job, planJobs } from './jobs.js';

const date = '2026-03-01';
const CELL = 'canary@example.com';
const sql = 'SELECT email FROM people';
const cell = (filter = '') => `{{ tasks.top.output.rows[0].EMAIL${filter} }}`;
const loud = (id, tasks, more = {}) =>
  dag(id, { alertOn: ['run_failed', 'task_failed', 'retry'], defaults: { pollSeconds: 1 }, tasks, ...more });
const top = snowflakeSql({ sql });
const after = ['top'];

const app = assembly({
  notify: [slack(), pagerDuty()],
  dags: [
    loud('check', { only: snowflakeCheck({ sql, expect: 'no_rows' }) }),
    loud('sensors', {
      unclear: waitForSql({ sql }),
      untrue: waitForSql({ sql: 'SELECT ok FROM people', timeoutSeconds: 5 }),
    }),
    loud('quiet', { top, skipped: noop({ after, when: cell(" | eq('x')") }) }),
    loud('readers', {
      top,
      condition: noop({ after, when: cell() }),
      comparison: job({ after, parameters: { big: cell(' | gt(1)') } }),
      echo: job({ after, parameters: { who: cell() }, retries: 1, retryDelaySeconds: 1 }),
      date: triggerDag({ after, dag: 'child', date: cell() }),
      trigger: triggerDag({ after, dag: 'child', runParams: { who: cell() } }),
    }),
    loud('child', { echo: job({ parameters: { who: '{{ params.who }}' } }) }, { params: { who: 'nobody' } }),
    loud('cast', { only: snowflakeSql({ sql: 'SELECT email::INT FROM people' }) }),
  ],
});

async function start() {
  const world = await startWorld(app, { schedules: 'sweep' });
  const now = () => world.clock.now();
  const [channel, pager] = await Promise.all([SlackStandIn.start({ now }), PagerDutyStandIn.start({ now })]);
  onTestFinished(async () => void (await Promise.all([channel.close(), pager.close()])));
  Object.assign(world.credentials, { slack: channel.credentials, pagerduty: pager.credentials });
  const untrue = { columns: ['CANARY', 'OK'], rows: [['4111111111111111', 'false']] };
  world.snowflake.plan = ({ statements }) => ({
    results: [/SELECT ok/.test(statements[0]) ? untrue : { columns: ['EMAIL'], rows: [[CELL], [CELL]] }],
  });
  planJobs(world, ({ who }) => ({ outcome: 'failed', error: `No such user: ${who.toUpperCase()}` }));

  /** Each place outside the table that has a cell, with the text before it. */
  async function leaks() {
    await world.seconds(30);
    const history = ({ executionArn }) => world.sfn.send(new GetExecutionHistoryCommand({ executionArn }));
    const places = {
      history: await Promise.all(world.engine.executions().map(history)),
      log: world.engine.logs,
      topic: world.engine.messages,
      slack: channel.messages,
      pagerduty: pager.alerts,
    };
    return Object.entries(places).flatMap(
      ([place, content]) =>
        /.{80}(?:canary@|41111111)/i.exec(JSON.stringify(content))?.map((text) => `${place}: ${text}`) ?? [],
    );
  }
  return { world, channel, pager, leaks };
}

test("a failed check tells the count and the query's id, and keeps its rows for show", async () => {
  const { world, channel, pager, leaks } = await start();
  const run = await world.run('check', { date });
  await world.run('check', { action: 'mark', date, task: 'only', state: 'failed' });

  expect(await leaks()).toEqual([]);
  for (const told of [world.alerts(), channel.messages, pager.alerts, world.engine.logs]) {
    expect(JSON.stringify(told)).toContain(`Query ${run.tasks.only.jobId} returned 2 rows`);
  }
  expect(runText(run)).toContain(`{"EMAIL":"${CELL}"}`);
});

test.each([
  ['a sensor cannot read, or last saw before its timeout', 'sensors', ['unclear', 'untrue']],
  ['a query gives, and a condition skips a task for', 'quiet', []],
  ["a template, a vendor or a triggered run quotes from a task's output", 'readers', ['date', 'echo']],
])('a cell that %s stays in the table', async (_, id, quoting) => {
  const { world, leaks } = await start();
  const { tasks } = await world.run(id, { date });
  await world.run(id, { action: 'cancel', date });

  expect(await leaks()).toEqual([]);
  expect(JSON.stringify(tasks)).toContain(CELL);
  for (const task of quoting) expect(tasks[task].error.message).toMatch(/canary@|41111111/i);
});

test.each([
  `Numeric value '${CELL}' is not recognized`,
  `String '${CELL}' is too long and would be truncated`,
  `Failed to cast variant value {"to":"${CELL}"} to FIXED`,
  `Duplicate row detected during DML action\nRow Values: [1, "${CELL}"]`,
])("a cell in Snowflake's error stays in the table: %j", async (error) => {
  const { world, leaks } = await start();
  world.snowflake.plan = () => ({ outcome: 'failed', error: { code: '100038', sqlState: '22018', message: error } });
  const { tasks } = await world.run('cast', { date });

  expect(await leaks()).toEqual([]);
  expect(tasks.only.error.message).toContain(CELL);
  expect(world.alerts()[0].tasks[0].error.message).toContain(error.slice(0, 6));
});

test('an alert that an earlier release stored with rows is sent without them', async () => {
  const { world, channel, pager, leaks } = await start();
  const errors = [
    ['CheckFailed', `The query returned 2 rows, and none was expected:\n{"EMAIL":"${CELL}"}\n{"EMAIL":"${CELL}"}`],
    [
      'TaskTimedOut',
      'It was still waiting after timeoutSeconds (5). Waiting for: An answer that is all true. ' +
        'The query returned a cell that is not true: {"CARD":"4111111111111111","OK":"false"}',
    ],
    ['InvalidTemplate', `when: ${cell()} comes to "${CELL}", which is neither true nor false.`],
    ['InvalidTemplate', `when: ${cell(' | gt(1)')} compares "${CELL}" with 1, but gt takes two numbers`],
  ];
  const alert = {
    ...{ version: 1, id: 'a', event: 'run_failed', name: 'relatch', dag: 'check', logicalDate: `${date}T00:00:00Z` },
    ...{ state: 'failed', error: null, failedTasks: 4, execution: null, continueWith: 'relatch run check' },
    tasks: errors.map(([name, message]) => ({ task: 'only', jobId: '1', url: null, error: { name, message } })),
  };
  const item = (pk, sk, record) => ({ pk, sk, version: 1, rev: 'r', data: JSON.stringify(record) });
  await rawTable(world.engine).put([
    item('alerts', 'a', { id: 'a', at: 0, subject: 'Relatch', message: JSON.stringify(alert) }),
    ...['slack', 'pagerduty'].map((kind) =>
      item(`alerts#${kind}#${kind}`, 'due#1970-01-01T00:00:00.000Z#3#a', {
        to: { kind, credentials: kind },
        at: 0,
        alert,
      }),
    ),
  ]);
  await world.seconds(330);

  expect(await leaks()).toEqual([]);
  for (const told of [world.alerts(), channel.messages, pager.alerts]) {
    expect(JSON.stringify(told)).toContain('The query returned 2 rows');
  }
});
