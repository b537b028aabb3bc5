import type { SensorFactory } from '../../model/dag/sensors.js';
import type { TaskFactory } from '../connector.js';
import {
  type SnowflakeCheckOptions,
  snowflakeCheckConnector,
  type WaitForSqlOptions,
  waitForSqlConnector,
} from './checks.js';
import { snowflakeConnector } from './connector.js';
import type { SnowflakeSqlOptions } from './options.js';

export type { SnowflakeCheckOptions, SnowflakeSqlOptions, WaitForSqlOptions };

/** Runs one or many statements through Snowflake's SQL API. */
export const snowflakeSql: TaskFactory<SnowflakeSqlOptions> = snowflakeConnector.task;

/** Runs a query, and fails as `CheckFailed` unless its rows are as `expect` says. */
export const snowflakeCheck: TaskFactory<SnowflakeCheckOptions> = (options) => {
  const task = snowflakeCheckConnector.task(options);
  const unwaited =
    task.settings.wait === false
      ? 'A check cannot have wait: false, since it would pass whatever it finds.'
      : undefined;
  // Set here, so that the dag's `defaults` do not reach it.
  return { ...task, settings: { ...task.settings, wait: true }, problem: task.problem ?? unwaited };
};

/** Runs a query again and again, until it gives at least one row and every cell is true. */
export const waitForSql: SensorFactory<WaitForSqlOptions> = (options) => ({
  ...waitForSqlConnector.task(options),
  kind: { is: 'sensor', looksAt: 'query' },
});

declare module '../../model/dag/defaults.js' {
  interface VendorOptions {
    snowflake: SnowflakeSqlOptions;
  }
}
