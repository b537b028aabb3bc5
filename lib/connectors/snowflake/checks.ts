import type { SensorOptions } from '../../model/dag/sensors.js';
import { type CheckOptions, checkConnector, type SqlVendor, sensorConnector } from '../sql/checks.js';
import { unrepeatableAfterAll } from './committed.js';
import { snowflakeConnector } from './connector.js';
import type { SnowflakeCredentials } from './credentials.js';
import { STATEMENT_RULES } from './dialect/statements.js';
import { optionsWith, type SnowflakeSqlOptions } from './options.js';
import type { StatementRequest } from './request.js';
import { readRows } from './rows.js';

export interface SnowflakeCheckOptions extends SnowflakeSqlOptions, CheckOptions {}
export interface SnowflakeSensorOptions extends SnowflakeSqlOptions, SensorOptions {}

const snowflake: SqlVendor<SnowflakeSqlOptions, StatementRequest, SnowflakeCredentials> = {
  title: 'Snowflake',
  allTrueAggregate: 'COUNT_IF(…) = COUNT(*)',
  connector: snowflakeConnector,
  optionsWith,
  statementRules: STATEMENT_RULES,
  async readRows({ id, request }, status, call) {
    const message = `Statement ${id} succeeded, but its rows cannot be read, so nothing was judged.`;
    const rows = await readRows(status, call);
    return rows ?? { error: { name: 'SnowflakeResultExpired', message }, unrepeatable: unrepeatableAfterAll(request) };
  },
};

export const snowflakeCheckConnector = checkConnector('snowflake-check', snowflake);
export const waitForSqlConnector = sensorConnector('wait-for-sql', snowflake);
