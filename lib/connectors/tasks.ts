import type { Task, TaskOptions } from '../model/dag/task.js';
import { type AirbyteSyncOptions, airbyteConnector } from './airbyte/connector.js';
import {
  type DatabricksRunNowOptions,
  type DatabricksSubmitRunOptions,
  databricksRunNowConnector,
  databricksSubmitRunConnector,
} from './databricks/connector.js';
import { type SnowflakeSqlOptions, snowflakeConnector } from './snowflake/connector.js';
import { type StepFunctionOptions, stepFunctionConnector } from './step-function/connector.js';

type Factory<Options> = <const After extends string = never>(
  options: Options & TaskOptions<After>,
) => Task<NoInfer<After>>;

/** Syncs an Airbyte connection. */
export const airbyteSync: Factory<AirbyteSyncOptions> = airbyteConnector.task;

/** Runs one or many statements through Snowflake's SQL API. */
export const snowflakeSql: Factory<SnowflakeSqlOptions> = snowflakeConnector.task;

/** Runs a job that exists in a Databricks workspace. */
export const databricksRunNow: Factory<DatabricksRunNowOptions> = databricksRunNowConnector.task;

/** Submits a one-time run to Databricks. */
export const databricksSubmitRun: Factory<DatabricksSubmitRunOptions> = databricksSubmitRunConnector.task;

/** Runs a state machine of your own: the way to Lambda, ECS, Glue or dbt. */
export const stepFunction: Factory<StepFunctionOptions> = stepFunctionConnector.task;
