import { declareVendor } from '../../model/dag/defaults.js';
import type { SensorFactory, SensorOptions } from '../../model/dag/sensors.js';
import type { TaskFactory } from '../connector.js';
import type { CheckOptions } from '../sql/checks.js';
import { alwaysWaiting, checkTask, sensorTask } from '../sql/task.js';
import { postgresCheckConnector, postgresSensorConnector } from './checks.js';
import { postgresConnector } from './connector.js';
import { LONGEST_SQL_SECONDS } from './handover.js';
import type { PostgresSqlOptions } from './options.js';

export type { PostgresSqlOptions };
export interface PostgresCheckOptions extends PostgresSqlOptions, CheckOptions {}
export interface PostgresSensorOptions extends PostgresSqlOptions, SensorOptions {}

const MUST_WAIT = 'SQL on Postgres cannot have wait: false, since nobody would send it again if it were cut off.';

function withLongestTimeout<Options>(factory: TaskFactory<Options>): TaskFactory<Options> {
  return (options) => ({ ...factory(options), fallbacks: { timeoutSeconds: LONGEST_SQL_SECONDS } });
}

/** Runs one or many statements on Postgres, for up to 14 minutes, in a transaction that commits exactly once. */
export const postgresSql: TaskFactory<PostgresSqlOptions> = withLongestTimeout(
  alwaysWaiting(postgresConnector.task, MUST_WAIT),
);

/** Runs a query on Postgres, and fails as `CheckFailed` unless its rows are as `expect` says. */
export const postgresCheck: TaskFactory<PostgresCheckOptions> = withLongestTimeout(
  checkTask(postgresCheckConnector.task),
);

export const postgresSensor: SensorFactory<PostgresSensorOptions> = sensorTask(postgresSensorConnector.task);

declare module '../../model/dag/defaults.js' {
  interface VendorOptions {
    postgres: PostgresSqlOptions;
  }
}
declareVendor('postgres');
