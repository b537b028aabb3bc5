import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { JsonObject } from '../../model/json.js';
import type { Context } from '../context.js';
import { AwsError, EngineError } from '../errors.js';
import { parseRequest } from '../request.js';
import type { Storage } from '../storage.js';
import type { TableSpec } from '../template/specs.js';
import { Draft } from './draft.js';
import { prepare, type Write, writeUnits } from './dynalite.js';
import { IndexLag } from './index-lag.js';

const TOKEN_MS = 600_000;
const TRANSACTION_BYTES = 4 * 1024 * 1024;
const CONDITION_FAILED = 'ConditionalCheckFailedException';
const READS = new Set(['GetItem', 'Query', 'Scan', 'BatchGetItem']);
// A ConditionCheck is a conditional delete whose draft is thrown away.
const ACTION_OF = { Put: 'PutItem', Update: 'UpdateItem', Delete: 'DeleteItem', ConditionCheck: 'DeleteItem' };

const member = z.custom<JsonObject>((value) => typeof value === 'object' && value !== null);
const transaction = z.object({
  TransactItems: z
    .array(
      z
        .partialRecord(z.enum(['Put', 'Update', 'Delete', 'ConditionCheck']), member)
        .refine((item) => Object.keys(item).length === 1, 'must hold exactly one action'),
    )
    .min(1)
    .max(100),
  ClientRequestToken: z.string().min(1).max(36).optional(),
});

function oldItem(request: JsonObject, { target }: Draft): JsonObject {
  return request.ReturnValuesOnConditionCheckFailure === 'ALL_OLD' && target?.item ? { Item: target.item } : {};
}

/** A new index starts empty, which is right as long as its keys are attributes that are new too. */
function onlyAddsIndexes(stored: TableSpec, next: TableSpec): boolean {
  const isIn =
    (list: unknown[] = []) =>
    (part: unknown) =>
      list.some((other) => isDeepStrictEqual(part, other));
  const isOldKey = ({ AttributeName }: { AttributeName: string }) =>
    stored.AttributeDefinitions.some((known) => known.AttributeName === AttributeName);
  const added = (next.GlobalSecondaryIndexes ?? []).filter((index) => !isIn(stored.GlobalSecondaryIndexes)(index));
  return (
    isDeepStrictEqual(stored.KeySchema, next.KeySchema) &&
    stored.AttributeDefinitions.every(isIn(next.AttributeDefinitions)) &&
    (stored.GlobalSecondaryIndexes ?? []).every(isIn(next.GlobalSecondaryIndexes)) &&
    added.every(({ KeySchema }) => !KeySchema.every(isOldKey))
  );
}

/**
 * DynamoDB: dynalite's actions, one request at a time. All that a request writes, index entries included, goes to
 * LevelDB in one batch, and a batch is atomic through a kill.
 */
export class Dynamo {
  #tables = new Map<string, TableSpec>();
  readonly #tokens = new Map<string, { digest: string; at: number }>();
  readonly #indexLag: IndexLag | undefined;

  constructor(
    private readonly context: Context,
    private readonly storage: Storage,
  ) {
    this.#indexLag = context.drawLagMs && new IndexLag(context.drawLagMs);
  }

  deploy(tables: TableSpec[]): Promise<void> {
    return this.storage.turn(async (level) => {
      for (const table of tables) {
        const key = `table~${table.TableName}`;
        const stored = level.getSync(key);
        if (stored && !onlyAddsIndexes(stored as TableSpec, JSON.parse(JSON.stringify(table)))) {
          throw new EngineError(`${table.TableName} is stored with other keys or indexes. Use a new state folder.`);
        }
        await level.batch([{ type: 'put', key, value: table }]);
      }
      this.#tables = new Map(tables.map((table) => [table.TableName, table]));
    });
  }

  handle(action: string, input: JsonObject): Promise<JsonObject> {
    return this.storage.turn(() => {
      if (action === 'TransactWriteItems') return this.#transact(input);
      return READS.has(action) ? this.#read(action, input) : this.#write(action, input);
    });
  }

  #draft(): Draft {
    return new Draft(this.storage.level, this.#tables);
  }

  #commit(writes: Write[]): Promise<void> {
    return this.storage.level.batch(this.#indexLag?.holdBack(writes, this.context.scope.clock.now()) ?? writes);
  }

  async #read(action: string, input: JsonObject): Promise<JsonObject> {
    if (input.IndexName && this.#indexLag) {
      await this.storage.level.batch(this.#indexLag.takeDue(this.context.scope.clock.now()));
    }
    const request = { ...input, ReturnConsumedCapacity: 'TOTAL' };
    const { ConsumedCapacity, ...reply } = await prepare(action, request, this.#draft())();
    for (const { CapacityUnits } of [ConsumedCapacity].flat() as { CapacityUnits: number }[]) {
      this.context.counters.readUnits += Math.max(CapacityUnits, input.ConsistentRead ? 1 : 0.5);
    }
    const wanted = ConsumedCapacity && (input.ReturnConsumedCapacity ?? 'NONE') !== 'NONE';
    return wanted ? { ...reply, ConsumedCapacity } : reply;
  }

  async #write(action: string, input: JsonObject): Promise<JsonObject> {
    const draft = this.#draft();
    try {
      const reply = await prepare(action, input, draft)();
      await this.#commit(draft.writes);
      this.context.counters.writeUnits += draft.itemUnits + draft.indexUnits;
      return reply;
    } catch (error) {
      if (!(error instanceof AwsError) || error.name !== CONDITION_FAILED) throw error;
      this.context.counters.writeUnits += writeUnits(draft.target?.item);
      throw new AwsError(error.name, error.message, { fields: oldItem(input, draft) });
    }
  }

  async #transact(input: JsonObject): Promise<JsonObject> {
    const { TransactItems, ClientRequestToken: token } = parseRequest(transaction, input);
    const text = JSON.stringify(TransactItems);
    if (Buffer.byteLength(text) > TRANSACTION_BYTES) {
      throw new AwsError('ValidationException', 'Transaction request cannot be larger than 4 MB');
    }
    const digest = token ? createHash('sha256').update(text).digest('base64') : '';
    if (token && this.#isRepeat(token, digest)) return {};

    const steps = TransactItems.flatMap((item) => Object.entries(item)).map(([kind, request]) => {
      if (kind === 'ConditionCheck' && !request.ConditionExpression) {
        throw new AwsError('ValidationException', 'A ConditionCheck needs a ConditionExpression');
      }
      const draft = this.#draft();
      const run = prepare(ACTION_OF[kind as keyof typeof ACTION_OF], request, draft);
      return { request, draft, run, commits: kind !== 'ConditionCheck' };
    });
    const reasons: JsonObject[] = [];
    for (const { request, draft, run } of steps) {
      try {
        await run();
        reasons.push({ Code: 'None' });
      } catch (error) {
        // Before an item is looked up, the fault is the request's own, such as a bad key or a missing table.
        if (!(error instanceof AwsError) || !draft.target) throw error;
        const Code = error.name === CONDITION_FAILED ? 'ConditionalCheckFailed' : 'ValidationError';
        reasons.push({ Code, Message: error.message, ...oldItem(request, draft) });
      }
    }
    if (new Set(steps.map(({ draft }) => draft.target?.key)).size < steps.length) {
      throw new AwsError('ValidationException', 'Transaction request cannot include multiple operations on one item');
    }

    const { counters, scope } = this.context;
    for (const { draft } of steps) counters.writeUnits += 2 * (draft.itemUnits || writeUnits(draft.target?.item));
    if (reasons.some(({ Code }) => Code !== 'None')) {
      const codes = reasons.map(({ Code }) => Code).join(', ');
      const message = `Transaction cancelled, please refer cancellation reasons for specific reasons [${codes}]`;
      throw new AwsError('TransactionCanceledException', message, { fields: { CancellationReasons: reasons } });
    }
    const drafts = steps.filter(({ commits }) => commits).map(({ draft }) => draft);
    await this.#commit(drafts.flatMap((draft) => draft.writes));
    for (const draft of drafts) counters.writeUnits += draft.indexUnits;
    if (token) this.#tokens.set(token, { digest, at: scope.clock.now() });
    return {};
  }

  #isRepeat(token: string, digest: string): boolean {
    for (const [oldest, { at }] of this.#tokens) {
      if (at + TOKEN_MS > this.context.scope.clock.now()) break;
      this.#tokens.delete(oldest);
    }
    const earlier = this.#tokens.get(token);
    if (earlier && earlier.digest !== digest) {
      throw new AwsError('IdempotentParameterMismatchException', 'The token was used for a different request');
    }
    return earlier !== undefined;
  }
}
