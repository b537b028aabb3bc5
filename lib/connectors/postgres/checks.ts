import { checkConnector, type SqlVendor, sensorConnector } from '../sql/checks.js';
import { onServer, type PostgresRequest, postgresConnector } from './connector.js';
import type { PostgresCredentials } from './credentials.js';
import { STATEMENT_RULES } from './dialect/statements.js';
import { CONNECTORS } from './handover.js';
import { readMarker } from './markers.js';
import { optionsWith, type PostgresSqlOptions } from './options.js';
import { outputSchema } from './outcome.js';

const postgres: SqlVendor<PostgresSqlOptions, PostgresRequest, PostgresCredentials> = {
  title: 'Postgres',
  allTrueAggregate: 'bool_and(…)',
  connector: postgresConnector,
  optionsWith,
  statementRules: STATEMENT_RULES,
  async readRows({ id, request }, status, call) {
    const { rows, rowCount, truncated } = outputSchema.parse(status.output);
    if (!truncated) return { queryId: id, rows, rowCount };
    const outcome = (await onServer(request, call, (session) => readMarker(session, id)))?.outcome;
    const untrueRows = outcome?.state === 'succeeded' ? outcome.untrueRows : undefined;
    return {
      queryId: id,
      rows: untrueRows?.length ? untrueRows : rows,
      rowCount,
      othersAreTrue: untrueRows?.length === 0,
    };
  },
};

export const postgresCheckConnector = checkConnector(CONNECTORS.check, postgres);
export const postgresSensorConnector = sensorConnector(CONNECTORS.sensor, postgres);
