import { declareVendor } from '../../model/dag/defaults.js';
import type { SensorFactory } from '../../model/dag/sensors.js';
import type { TaskFactory } from '../connector.js';
import { checkTask, sensorTask } from '../sql/task.js';
import {
  type SnowflakeCheckOptions,
  type SnowflakeSensorOptions,
  snowflakeCheckConnector,
  waitForSqlConnector,
} from './checks.js';
import { snowflakeConnector } from './connector.js';
import type { SnowflakeSqlOptions } from './options.js';

export type { SnowflakeCheckOptions, SnowflakeSensorOptions, SnowflakeSqlOptions };

/** Runs one or many statements through Snowflake's SQL API. */
export const snowflakeSql: TaskFactory<SnowflakeSqlOptions> = snowflakeConnector.task;

/** Runs a query, and fails as `CheckFailed` unless its rows are as `expect` says. */
export const snowflakeCheck: TaskFactory<SnowflakeCheckOptions> = checkTask(snowflakeCheckConnector.task);

export const snowflakeSensor: SensorFactory<SnowflakeSensorOptions> = sensorTask(waitForSqlConnector.task);

declare module '../../model/dag/defaults.js' {
  interface VendorOptions {
    snowflake: SnowflakeSqlOptions;
  }
}
declareVendor('snowflake');
