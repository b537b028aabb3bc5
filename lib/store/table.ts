import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import {
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  type QueryCommandInput,
  type TransactionCanceledException,
  TransactWriteItemsCommand,
} from '@aws-sdk/client-dynamodb';
import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import * as z from 'zod';
import { type Change, conditionOf, type Key, type Marks, put } from './changes.js';
import { ignoreConflict, WriteConflict } from './conflicts.js';
import { OPEN_INDEX, RUNS_INDEX } from './indexes.js';
import { decode, encode, type Stored } from './items.js';

export type { Stored };

export interface Range {
  /** Both ends are included. */
  from?: string;
  to?: string;
  backwards?: boolean;
  limit?: number;
}

const openSchema = z.object({ pk: z.string(), sk: z.string(), owner: z.string().optional() });

const CONFLICT_TRIES = 8;
const PASSING_REASONS = ['None', 'TransactionConflict', 'ThrottlingError', 'ProvisionedThroughputExceeded'];

/** The SDK's document client would do this, but it rules out `cacheMiddleware` and makes a call half as costly again. */
const attributes = (values: object) => marshall(values, { removeUndefinedValues: true });

/** Consistent reads and conditional writes. */
export class Table {
  constructor(
    private readonly client: DynamoDBClient,
    private readonly name: string,
  ) {}

  async get<T extends object>(schema: z.ZodType<T>, key: Key): Promise<Stored<T> | undefined> {
    const { Item } = await this.client.send(
      new GetItemCommand({ TableName: this.name, Key: attributes(key), ConsistentRead: true }),
    );
    return Item && decode(schema, unmarshall(Item));
  }

  async list<T extends object>(schema: z.ZodType<T>, pk: string, range: Range = {}): Promise<Stored<T>[]> {
    const { from = ' ', to = '~', backwards, limit } = range;
    const query = {
      KeyConditionExpression: 'pk = :pk AND sk BETWEEN :from AND :to',
      ExpressionAttributeValues: attributes({ ':pk': pk, ':from': from, ':to': to }),
      ScanIndexForward: !backwards,
      ConsistentRead: true,
    };
    return this.query(query, (item) => decode(schema, item), limit);
  }

  /** The keys of unfinished work of one kind. The index lags, so read each item before acting on it. */
  listOpen(kind: NonNullable<Marks['open']>): Promise<(Key & { owner?: string })[]> {
    const query = {
      IndexName: OPEN_INDEX,
      KeyConditionExpression: '#open = :kind',
      ExpressionAttributeNames: { '#open': 'open' },
      ExpressionAttributeValues: attributes({ ':kind': kind }),
    };
    return this.query(query, (item) => openSchema.parse(item));
  }

  /** The start keys in one list of the index of runs, latest first. It lags as the other index does. */
  listStartKeys(dagAndState: string, { from = ' ', to = '~', limit }: Range): Promise<string[]> {
    const query = {
      IndexName: RUNS_INDEX,
      KeyConditionExpression: 'dagAndState = :list AND startKey BETWEEN :from AND :to',
      ExpressionAttributeValues: attributes({ ':list': dagAndState, ':from': from, ':to': to }),
      ScanIndexForward: false,
    };
    return this.query(query, (item) => z.string().parse(item.startKey), limit);
  }

  /** Looks at up to `limit` items after a sort key, and gives those that lack a mark. `last` is absent at the end. */
  async listUnmarked<T extends object>(
    schema: z.ZodType<T>,
    pk: string,
    mark: keyof Marks,
    { after = ' ', limit }: { after?: string; limit: number },
  ): Promise<{ unmarked: Stored<T>[]; last?: string }> {
    const query = {
      KeyConditionExpression: 'pk = :pk AND sk > :after',
      ExpressionAttributeValues: attributes({ ':pk': pk, ':after': after }),
      ConsistentRead: true,
    };
    const items = await this.query(query, (item) => item, limit);
    const unmarked = items.filter((item) => !(mark in item)).map((item) => decode(schema, item));
    return {
      unmarked,
      last: z
        .string()
        .optional()
        .parse(items[limit - 1]?.sk),
    };
  }

  /**
   * Makes all the changes or none, and gives the new revision. Throws a `WriteConflict` if any item is not as it was
   * read.
   */
  async commit(changes: Change[]): Promise<string> {
    for (const change of changes) {
      const referred = change.kind === 'put' ? change.refersTo : undefined;
      if (referred && !(await this.get(z.object({}), referred.key))) {
        await this.commit([put(referred.key, referred.record, undefined)]).catch(ignoreConflict);
      }
    }
    const rev = randomUUID();
    for (let tries = 1; ; tries++) {
      try {
        await this.write(changes, rev);
        return rev;
      } catch (error) {
        const verdict = verdictOn(error);
        if (verdict === 'stale') throw new WriteConflict('An item has changed since it was read.');
        if (verdict === 'fault' || tries === CONFLICT_TRIES) throw error;
        // The SDK retries neither a conflict between transactions nor throttling inside one.
        await pause(Math.random() * 5 * 2 ** tries);
      }
    }
  }

  private write(changes: Change[], rev: string): Promise<unknown> {
    const actions = changes.map((change) => {
      const { ExpressionAttributeValues: values, ...condition } = conditionOf(change, rev);
      const common = { TableName: this.name, ...condition, ExpressionAttributeValues: values && attributes(values) };
      if (change.kind === 'check') return { ConditionCheck: { ...common, Key: attributes(change.key) } };
      if (change.kind === 'remove') return { Delete: { ...common, Key: attributes(change.key) } };
      return { Put: { ...common, Item: attributes(encode(change, rev)) } };
    });
    const single = actions.length === 1 ? actions[0]?.Put : undefined;
    return single
      ? this.client.send(new PutItemCommand(single))
      : this.client.send(new TransactWriteItemsCommand({ TransactItems: actions }));
  }

  private async query<T>(
    input: Omit<QueryCommandInput, 'TableName'>,
    parse: (item: Record<string, unknown>) => T,
    limit?: number,
  ): Promise<T[]> {
    const found: T[] = [];
    let start: QueryCommandInput['ExclusiveStartKey'];
    do {
      const Limit = limit === undefined ? undefined : limit - found.length;
      const page = await this.client.send(
        new QueryCommand({ ...input, TableName: this.name, ExclusiveStartKey: start, Limit }),
      );
      for (const item of page.Items ?? []) found.push(parse(unmarshall(item)));
      start = page.LastEvaluatedKey;
    } while (start && found.length !== limit);
    return found;
  }
}

function verdictOn(error: unknown): 'stale' | 'passing' | 'fault' {
  const name = error instanceof Error ? error.name : '';
  if (name === 'TransactionCanceledException') {
    const { CancellationReasons = [] } = error as TransactionCanceledException;
    const reasons = CancellationReasons.map(({ Code }) => Code ?? 'None');
    if (reasons.includes('ConditionalCheckFailed')) return 'stale';
    return reasons.every((reason) => PASSING_REASONS.includes(reason)) ? 'passing' : 'fault';
  }
  if (name === 'ConditionalCheckFailedException') return 'stale';
  return name === 'TransactionConflictException' ? 'passing' : 'fault';
}
