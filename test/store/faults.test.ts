import {
  DynamoDBClient,
  GetItemCommand,
  InternalServerError,
  PutItemCommand,
  QueryCommand,
  TransactionCanceledException,
  TransactionConflictException,
  TransactWriteItemsCommand,
} from '@aws-sdk/client-dynamodb';
import { marshall } from '@aws-sdk/util-dynamodb';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { put } from '../../lib/store/changes.js';
import { retryOnConflict, WriteConflict } from '../../lib/store/conflicts.js';
import { Table } from '../../lib/store/table.js';

// What DynamoDB does under load, and an engine that serves one request at a time never does.

function mocked() {
  const dynamo = mockClient(DynamoDBClient);
  const random = vi.spyOn(Math, 'random').mockReturnValue(0);
  onTestFinished(() => {
    dynamo.restore();
    random.mockRestore();
  });
  return { dynamo, table: new Table(new DynamoDBClient({}), 'table') };
}

const changes = (...keys) => keys.map((sk) => put({ pk: 'p', sk }, {}, undefined));
const details = { message: 'From the mock.', $metadata: {} };
const cancelled = (...codes) =>
  new TransactionCanceledException({ ...details, CancellationReasons: codes.map((Code) => ({ Code })) });
const item = (n) => marshall({ pk: 'p', sk: `${n}`, version: 1, rev: 'r', data: JSON.stringify({ n }) });
const numbered = z.object({ n: z.number() });

test.each(['TransactionConflict', 'ThrottlingError', 'ProvisionedThroughputExceeded'])(
  'a transaction cancelled by %s is sent again unchanged, and is not taken for a lost race',
  async (code) => {
    const { dynamo, table } = mocked();
    dynamo.on(TransactWriteItemsCommand).rejectsOnce(cancelled('None', code)).resolves({});

    expect(await table.commit(changes('a', 'b'))).toBeDefined();

    const [first, second] = dynamo.commandCalls(TransactWriteItemsCommand).map(({ args }) => args[0].input);
    expect(second).toEqual(first);
  },
);

test('a single write that meets a transaction is sent again', async () => {
  const { dynamo, table } = mocked();
  dynamo.on(PutItemCommand).rejectsOnce(new TransactionConflictException(details)).resolves({});
  expect(await table.commit(changes('a'))).toBeDefined();
});

test('a failed condition beside a conflict is a lost race', async () => {
  const { dynamo, table } = mocked();
  dynamo.on(TransactWriteItemsCommand).rejects(cancelled('TransactionConflict', 'ConditionalCheckFailed'));
  await expect(table.commit(changes('a', 'b'))).rejects.toThrow(WriteConflict);
  expect(dynamo.calls()).toHaveLength(1);
});

test.each([
  ['conflicts without end', cancelled('TransactionConflict', 'None'), 8],
  ['an item that is too large', cancelled('None', 'ValidationError'), 1],
  ['a server error, after which the write may have landed,', new InternalServerError(details), 1],
])('%s fails the step: the write counts as neither made nor lost', async (_, error, sends) => {
  const { dynamo, table } = mocked();
  dynamo.on(TransactWriteItemsCommand).rejects(error);
  await expect(table.commit(changes('a', 'b'))).rejects.toBe(error);
  expect(dynamo.calls()).toHaveLength(sends);
});

test('an empty page that has a next one does not end a list', async () => {
  const { dynamo, table } = mocked();
  dynamo
    .on(QueryCommand)
    .resolvesOnce({ Items: [item(1)], LastEvaluatedKey: { sk: { S: '1' } } })
    .resolvesOnce({ Items: [], LastEvaluatedKey: { sk: { S: '2' } } })
    .resolvesOnce({ Items: [item(3)] });
  expect(await table.list(numbered, 'p')).toMatchObject([{ n: 1 }, { n: 3 }]);
});

test('reads are consistent, since a stale "nothing stored" would look like leave to submit', async () => {
  const { dynamo, table } = mocked();
  dynamo.resolves({});
  await table.get(numbered, { pk: 'p', sk: 'a' });
  await table.list(numbered, 'p');
  expect(dynamo.calls().map(({ args }) => args[0].input.ConsistentRead)).toEqual([true, true]);
});

test.each([
  ['a read that fails', (read) => read.rejects(new InternalServerError(details))],
  ['a damaged item', (read) => read.resolves({ Item: { ...item(1), data: { S: '{"n":' } } })],
  ['an item of another shape', (read) => read.resolves({ Item: item('one') })],
])('%s is an error, never an absence', async (_, arrange) => {
  const { dynamo, table } = mocked();
  arrange(dynamo.on(GetItemCommand));
  await expect(table.get(numbered, { pk: 'p', sk: 'a' })).rejects.toThrow();
});

test('a writer that always loses gives up', async () => {
  await expect(retryOnConflict(() => Promise.reject(new WriteConflict()))).rejects.toThrow(/Lost 100 races/);
});
