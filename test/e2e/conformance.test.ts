import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  airbyteSync,
  databricksRunNow,
  databricksSubmitRun,
  dbtCloudJob,
  ecsTask,
  fivetranSync,
  glueJob,
  lambdaInvoke,
  postgresCheck,
  postgresSql,
  runCode,
  snowflakeSql,
  stepFunction,
} from '../../lib/index.js';
import {
  AirbyteStandIn,
  conformance,
  DatabricksStandIn,
  DbtCloudStandIn,
  EcsStandIn,
  FivetranStandIn,
  GlueStandIn,
  LambdaStandIn,
  PostgresStandIn,
  SnowflakeStandIn,
  StepFunctionsStandIn,
} from '../../lib/testing/index.js';
import careless from '../connectors/careless-airbyte.js';
import { CONNECTION } from '../support/world.js';

const OTHER_SNOWFLAKE = {
  auth: 'oauth',
  expiredStatus: 404,
  timeoutStatus: 408,
  resendWhileRunning: 'join',
  resendAfterFailure: 'join',
  cancelAfterEnd: 'ok',
  answersAtOnce: true,
  wrapsSingleStatement: true,
  historyDeferred: true,
  historyLagSeconds: 5,
};
const OTHER_DATABRICKS = {
  auth: 'client',
  badTokenStatus: 403,
  deletedRunError: 'unexplained',
  staleRepairId: 'accepted',
  idleCancelStatus: 400,
  repairLagSeconds: 5,
  cancelSeconds: 3,
};
const request = { tasks: [{ task_key: 'report', notebook_task: { notebook_path: '/report' } }] };
const stateMachineArn = 'arn:aws:states:us-east-1:123456789012:stateMachine:dbt';

const told = new URL('./code/told-entry.ts', import.meta.url);
/** The ledger of `told-entry.ts`, which the embedded engine runs in this process. */
const ToldCode = {
  start() {
    const jobs = [];
    globalThis.toldJobs = jobs;
    const finish = (id, state) =>
      Object.assign(
        jobs.find((job) => job.id === id),
        { state },
      );
    return { jobs, finish, close: () => delete globalThis.toldJobs };
  },
};

// A row has a name, a task, its stand-in, that stand-in's options, and what the vendor `lacks`.
describe.each([
  ['airbyteSync', airbyteSync({ connectionId: CONNECTION }), AirbyteStandIn, {}],
  [
    'snowflakeSql',
    snowflakeSql({ sql: 'DELETE FROM t; INSERT INTO t VALUES (1)', repeatable: true }),
    SnowflakeStandIn,
    {},
  ],
  [
    'snowflakeSql, the other undocumented outcomes',
    snowflakeSql({ sql: 'CALL p()', repeatable: true }),
    SnowflakeStandIn,
    OTHER_SNOWFLAKE,
  ],
  ['postgresSql', postgresSql({ sql: 'DELETE FROM t; INSERT INTO t VALUES (1)' }), PostgresStandIn, {}, ['statuses']],
  ['postgresCheck', postgresCheck({ sql: 'SELECT * FROM t', expect: 'no_rows' }), PostgresStandIn, {}, ['statuses']],
  ['databricksRunNow', databricksRunNow({ job: 412 }), DatabricksStandIn, {}],
  [
    'databricksSubmitRun with repairs, the other undocumented outcomes',
    databricksSubmitRun({ request, repair: true }),
    DatabricksStandIn,
    OTHER_DATABRICKS,
  ],
  ['dbtCloudJob', dbtCloudJob({ job: 123 }), DbtCloudStandIn, { listLagSeconds: 5, hidesTriggers: 'in lists' }],
  ['fivetranSync', fivetranSync({ connectionId: 'calm_river' }), FivetranStandIn, {}, ['cancel', 'forget']],
  ['stepFunction', stepFunction({ stateMachineArn }), StepFunctionsStandIn, {}],
  [
    'ecsTask',
    ecsTask({ cluster: 'data', taskDefinition: 'dbt', subnets: ['subnet-1'] }),
    EcsStandIn,
    { lagSeconds: 5 },
  ],
  ['glueJob', glueJob({ name: 'clean' }), GlueStandIn, { lagSeconds: 5 }],
  ['runCode', runCode({ entry: told }), ToldCode, {}, ['forget', 'statuses']],
  [
    'lambdaInvoke',
    lambdaInvoke({ function: 'score' }),
    LambdaStandIn,
    {},
    ['cancel', 'forget', 'statuses', 'long jobs'],
  ],
])('%s', (connector, task, StandIn, behaviour, lacks = []) => {
  // One vendor with an idempotency key and one without stand for all in `npm test`.
  const tags = ['airbyteSync', 'databricksRunNow'].includes(connector) ? [] : ['long'];
  const suite = conformance({ task, lacks, startVendor: (options) => StandIn.start({ ...options, ...behaviour }) });
  afterAll(suite.close);
  for (const { name, run } of suite.cases) test(name, { tags }, run);
});

test('a connector that takes a failed look-up for "no such job" fails the case about that', async () => {
  const suite = conformance({
    task: careless.task({ connectionId: CONNECTION }),
    connectors: [new URL('../connectors/careless-airbyte.ts', import.meta.url)],
    startVendor: AirbyteStandIn.start,
  });
  onTestFinished(suite.close);
  const verdict = (words) => suite.cases.find(({ name }) => name.includes(words)).run();

  await expect(verdict('reply to its submit was lost')).resolves.toBeUndefined();
  // It lets go of a job that succeeded.
  await expect(verdict('failed look-up')).rejects.toThrow(/should have ended as succeeded.*ledger: 3 \(succeeded\)/s);
});
