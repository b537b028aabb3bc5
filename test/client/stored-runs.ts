import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { BatchWriteCommand, DynamoDBDocumentClient } from '@aws-sdk/lib-dynamodb';
import { dag } from '../../lib/index.js';
import { formatInstant, HOUR } from '../../lib/model/time/time.js';
import { job } from '../e2e/jobs.js';

export const DAGS = [
  dag('orders', { description: 'Orders for finance', tags: ['Finance', 'daily'], tasks: { only: job() } }),
  dag('ledger', { tags: ['finance'], tasks: { only: job() } }),
  dag('clicks', { tasks: { only: job() } }),
  dag('rare', { tags: ['rare'], tasks: { only: job() } }),
];

export const FIRST_START = Date.parse('2014-01-01T00:00:00Z');

/** Runs that started an hour apart, oldest first. Their logical dates go the other way, as a backfill's may. */
export function history(count) {
  return Array.from({ length: count }, (_, index) => ({
    dag: index < 3 ? 'rare' : DAGS[index % 3].id,
    logicalDate: formatInstant(FIRST_START - index * HOUR),
    state: index % 10 === 0 ? 'failed' : 'succeeded',
    at: FIRST_START + index * HOUR,
  }));
}

/** Stores them as the first release did, with none of the attributes that the index of runs has. */
export async function storeAsReleased(engine, runs) {
  const table = engine.resources.find(({ type }) => type === 'AWS::DynamoDB::Table').name;
  const client = DynamoDBDocumentClient.from(new DynamoDBClient(engine.clientConfig));
  const itemOf = ({ at, ...run }) => {
    const rest = {
      params: {},
      graph: [{ id: 'only', after: [] }],
      skip: [],
      generation: 0,
      rerunGeneration: 0,
      taskRerunGenerations: {},
    };
    const times = { start: { id: 's', by: 'person', at }, restarts: 0, endedAt: at + 1000 };
    const data = JSON.stringify({ ...run, ...rest, ...times, taskStates: { only: run.state } });
    return { pk: `runs#${run.dag}`, sk: run.logicalDate, version: 1, rev: 'released', data };
  };
  for (let from = 0; from < runs.length; from += 25) {
    const puts = runs.slice(from, from + 25).map((run) => ({ PutRequest: { Item: itemOf(run) } }));
    await client.send(new BatchWriteCommand({ RequestItems: { [table]: puts } }));
  }
  client.destroy();
}
