import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { MANIFEST_FILE, type Manifest } from '../../model/dag/manifest.js';
import { Table } from '../../store/table.js';
import type { Context } from '../context.js';
import { reporter } from './reporter.js';

/** The SDK has no timeouts of its own. */
export const clientOptions = {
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
  // Written by the same synthesis as this bundle was copied by, from dags that it had checked.
  const manifest: Manifest = JSON.parse(readFileSync(deployedFile(MANIFEST_FILE), 'utf8'));
  return {
    manifest,
    table: new Table(new DynamoDBClient(clientOptions), variable('RELATCH_TABLE')),
    report: reporter(manifest.name),
    now: () => Date.now(),
    random: () => Math.random(),
    uuid: () => randomUUID(),
  };
}
