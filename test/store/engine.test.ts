import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { afterAll, onTestFinished } from 'vitest';
import { startEngine } from '../../lib/local/engine.js';
import { assembly } from '../support/world.js';
import { codeItemPromises } from './code-items.js';
import { storePromises } from './promises.js';

const engine = await startEngine({ assemblyDir: assembly({ dags: [] }) });
afterAll(() => engine.close());
const { name } = engine.resources.find(({ type }) => type === 'AWS::DynamoDB::Table');

function connect() {
  const client = new DynamoDBClient(engine.clientConfig);
  onTestFinished(() => client.destroy());
  return { client, name };
}

storePromises(connect);
codeItemPromises(connect);
