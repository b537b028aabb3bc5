export { type AirbyteSyncOptions, airbyteSync } from './connectors/airbyte/task.js';
export { ConnectorError, defineConnector } from './connectors/authoring.js';
export {
  type CodeContext,
  type LambdaInvokeOptions,
  lambdaInvoke,
  type RunCodeOptions,
  runCode,
} from './connectors/code/task.js';
export type { Connector, ConnectorDefinition, Grant, GrantScope, Webhook } from './connectors/connector.js';
export {
  type DatabricksRunNowOptions,
  type DatabricksSubmitRunOptions,
  databricksRunNow,
  databricksSubmitRun,
} from './connectors/databricks/task.js';
export { type DbtCloudJobOptions, dbtCloudJob } from './connectors/dbt/task.js';
export { type EcsTaskOptions, ecsTask } from './connectors/ecs/task.js';
export { type FivetranSyncOptions, fivetranSync } from './connectors/fivetran/task.js';
export { type GlueJobOptions, glueJob } from './connectors/glue/task.js';
export { sqlFile } from './connectors/kit/sql-file.js';
export {
  type PostgresCheckOptions,
  type PostgresSqlOptions,
  postgresCheck,
  postgresSql,
} from './connectors/postgres/task.js';
export {
  type DbtCoreOptions,
  dbtCore,
  type RunContainerOptions,
  type RunPythonOptions,
  type RunShellOptions,
  runContainer,
  runPython,
  runShell,
} from './connectors/programs/task.js';
export { type WaitForS3Options, waitForS3 } from './connectors/s3/task.js';
export { type SlackMessageOptions, slackMessage } from './connectors/slack/task.js';
export {
  type SnowflakeCheckOptions,
  type SnowflakeSqlOptions,
  snowflakeCheck,
  snowflakeSql,
} from './connectors/snowflake/task.js';
export { type StateMachineOptions, type StepFunctionOptions, stepFunction } from './connectors/step-function/task.js';
export { type WaitForPostgresOptions, type WaitForSqlOptions, waitForSql } from './connectors/wait-for-sql.js';
export { type AwsEventOptions, awsEvent, type S3ObjectOptions, s3Object } from './constructs/events/start-on.js';
export type { RelatchProps, WebProps } from './constructs/props.js';
export { Relatch } from './constructs/relatch.js';
export { type DestinationOptions, pagerDuty, slack } from './model/dag/alerting.js';
export { type DagOptions, dag } from './model/dag/dag.js';
export type { DagDefaults, VendorOptions } from './model/dag/defaults.js';
export { type Group, type GroupOptions, group } from './model/dag/group.js';
export type { Dag } from './model/dag/manifest.js';
export { type NoopOptions, noop } from './model/dag/noop.js';
export { type TriggerDagOptions, triggerDag, type WaitForDagOptions, waitForDag } from './model/dag/other-dags.js';
export { type Param, type ParamOptions, param } from './model/dag/param.js';
export type { Task, TaskDefaults, TaskOptions } from './model/dag/task.js';
export { type WaitForJobOptions, waitForJob } from './model/dag/wait-for-job.js';
export type { StartSource } from './model/events/sources.js';
export type { Alert, AlertEvent, Destination } from './model/format/alerts.js';
