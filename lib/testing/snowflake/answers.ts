import type { Answer } from '../kit/stand-in.js';
import { codeOf, type SnowflakeError, type SnowflakeResult } from './batch.js';

const FIRST_PARTITION_ROWS = 1000;
const DML_STATS = { INSERT: 'numRowsInserted', UPDATE: 'numRowsUpdated', DELETE: 'numRowsDeleted' };

export function inProgress(statementHandle: string, code = '333334'): Answer {
  const message =
    'Asynchronous execution in progress. Use provided query id to perform query monitoring and management.';
  const statementStatusUrl = `/api/v2/statements/${statementHandle}`;
  return { status: 202, body: { code, message, statementHandle, statementStatusUrl } };
}

export function failure(statementHandle: string, error: SnowflakeError, status = 422): Answer {
  return { status, body: { ...error, statementHandle } };
}

export function notFound(handle: string, status = 422): Answer {
  return failure(handle, { code: '000709', sqlState: '02000', message: `Statement ${handle} not found` }, status);
}

export function resultExpired(handle: string): Answer {
  return failure(handle, { code: '000710', sqlState: '02000', message: `Result for query ${handle} has expired` });
}

export function blockedByPolicy(status: number): Answer {
  const message = 'Incoming request with IP/Token 203.0.113.7 is not allowed to access Snowflake.';
  return { status, body: { code: '390422', message } };
}

export function success(statementHandle: string, result: SnowflakeResult, statementHandles?: string[]): Answer {
  const { columns = [], rows = [], stats } = result;
  const data = rows.slice(0, FIRST_PARTITION_ROWS);
  const rowType = columns.map((column) => (typeof column === 'string' ? { name: column, type: 'text' } : column));
  const partitionInfo = [data.length, ...(rows.length > data.length ? [rows.length - data.length] : [])];
  return {
    status: 200,
    body: {
      code: '090001',
      sqlState: '00000',
      message: 'Statement executed successfully.',
      statementHandle,
      statementHandles,
      statementStatusUrl: `/api/v2/statements/${statementHandle}`,
      resultSetMetaData: {
        numRows: rows.length,
        format: 'jsonv2',
        rowType,
        partitionInfo: partitionInfo.map((rowCount) => ({ rowCount })),
      },
      data,
      stats,
    },
  };
}

export function usualResult(statement: string): SnowflakeResult {
  const code = codeOf(statement).toUpperCase();
  const stat = Object.entries(DML_STATS).find(([verb]) => code.startsWith(verb))?.[1];
  if (!stat) return { columns: ['status'], rows: [['Statement executed successfully.']] };
  return {
    columns: [`number of rows ${stat.slice('numRows'.length).toLowerCase()}`],
    rows: [['1']],
    stats: { [stat]: 1 },
  };
}
