import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { PROGRAM_VARIABLE, STAND_INS_VARIABLE } from '../../model/format/code.js';
import { PAGE_VARIABLE } from '../../model/page-links.js';
import { Table } from '../../store/table.js';
import type { Context } from '../context.js';
import { readDeployment } from './deployment.js';
import { reporter } from './reporter.js';
import { withShortcut } from './shortcut.js';

export const clientOptions = {
  cacheMiddleware: true,
  // The SDK has no timeouts of its own.
  requestHandler: { connectionTimeout: 2000, requestTimeout: 5000, throwOnRequestTimeout: true },
};

export function variable(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`The function has no variable ${name}.`);
  return value;
}

export function deployedFile(name: string): string {
  return join(variable('LAMBDA_TASK_ROOT'), name);
}

/** What all three functions are wired to. */
export function baseContext(): Context {
  const deployment = readDeployment(variable('LAMBDA_TASK_ROOT'));
  return {
    deployment,
    table: new Table(withShortcut('dynamodb', new DynamoDBClient(clientOptions)), variable('RELATCH_TABLE')),
    report: reporter(deployment.name),
    standIns: Boolean(process.env[STAND_INS_VARIABLE]),
    program: process.env[PROGRAM_VARIABLE] ?? `relatch --name ${deployment.name}`,
    pageUrl: process.env[PAGE_VARIABLE],
    now: () => Date.now(),
    random: () => Math.random(),
    uuid: () => randomUUID(),
  };
}
