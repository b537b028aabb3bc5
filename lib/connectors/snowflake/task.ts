import type { TaskFactory } from '../connector.js';
import { snowflakeConnector } from './connector.js';
import type { SnowflakeSqlOptions } from './options.js';

export type { SnowflakeSqlOptions };

/** Runs one or many statements through Snowflake's SQL API. */
export const snowflakeSql: TaskFactory<SnowflakeSqlOptions> = snowflakeConnector.task;

declare module '../../model/dag/defaults.js' {
  interface VendorOptions {
    snowflake: SnowflakeSqlOptions;
  }
}
