import type { SensorFactory } from '../model/dag/sensors.js';
import { own } from '../model/json.js';
import { type PostgresSensorOptions, postgresSensor } from './postgres/task.js';
import { type SnowflakeSensorOptions, snowflakeSensor } from './snowflake/task.js';

export interface WaitForSqlOptions extends SnowflakeSensorOptions {
  /**
   * Where the query runs.
   * @default 'snowflake'
   */
  vendor?: 'snowflake';
}

export interface WaitForPostgresOptions extends PostgresSensorOptions {
  vendor: 'postgres';
}

const SENSORS = { snowflake: snowflakeSensor, postgres: postgresSensor };

/** Runs a query again and again, until it gives at least one row and every cell is true. */
export const waitForSql: SensorFactory<WaitForSqlOptions | WaitForPostgresOptions> = (given) => {
  const { vendor = 'snowflake', ...options } = given ?? {};
  const sensor = own(SENSORS, vendor);
  if (sensor) return sensor(options);
  return { ...snowflakeSensor(options), problem: `vendor: give one of ${Object.keys(SENSORS).join(', ')}` };
};
