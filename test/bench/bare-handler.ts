import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDBDocumentClient, GetCommand } from '@aws-sdk/lib-dynamodb';

// The yardstick for the job function's cold start: the DynamoDB document client and nothing else.

const client = DynamoDBDocumentClient.from(new DynamoDBClient());

export function handler() {
  return client.send(new GetCommand({ TableName: process.env.RELATCH_TABLE, Key: { pk: 'any', sk: 'any' } }));
}
