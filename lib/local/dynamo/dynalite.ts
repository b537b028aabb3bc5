import { createRequire } from 'node:module';
import type { Readable } from 'node:stream';
import type { JsonObject } from '../../model/json.js';
import { AwsError } from '../errors.js';

// dynalite's entry point is an HTTP server. Its validations and actions are plain modules over a store, and calling
// them directly spares a network hop and lets several writes share one commit.
const require = createRequire(import.meta.url);

export type Item = JsonObject;
export type Callback<T = undefined> = (error?: unknown, value?: T) => void;
export type Range = { gt?: string; gte?: string; lt?: string; lte?: string; reverse?: boolean; limit?: number };
export type Write = { type: 'put'; key: string; value: unknown } | { type: 'del'; key: string };

/** The part of LevelDB that the engine uses. Values are JSON. */
export interface Level {
  open(): Promise<void>;
  close(): Promise<void>;
  getSync(key: string): unknown;
  batch(writes: Write[], options?: { sync: boolean; valueEncoding: 'utf8' }): Promise<void>;
  values(range: Range): AsyncIterable<unknown>;
}

export interface KeySpace {
  lock(key: string, run: (release: (done: unknown) => unknown) => void): void;
  get(key: string, done: Callback<Item>): void;
  put(key: string, item: Item, done: Callback): void;
  del(key: string, done: Callback): void;
  createValueStream(range: Range): Readable;
}

/** What dynalite's actions need of a store. */
export interface Store {
  options: { maxItemSize: number };
  getTable(name: string, ...rest: [Callback<object>] | [boolean, Callback<object>]): void;
  getItemDb(table: string): KeySpace;
  getIndexDb(indexType: string, table: string, index: string): KeySpace;
}

interface Rules {
  types: unknown;
  custom: unknown;
}

const db: {
  create(options: { path?: string }): { db: Level };
  capacityUnits(item: Item | undefined, isRead: boolean, isConsistent?: boolean): number;
} = require('dynalite/db');

const validations: {
  checkTypes(input: JsonObject, types: unknown): JsonObject;
  checkValidations(input: JsonObject, types: unknown, custom: unknown, store: Store): void;
} = require('dynalite/validations');

const ACTIONS = [
  'GetItem',
  'PutItem',
  'UpdateItem',
  'DeleteItem',
  'Query',
  'Scan',
  'BatchGetItem',
  'BatchWriteItem',
  'DescribeTable',
];

const modules = new Map(
  ACTIONS.map((action) => {
    const file = action.replace(/^./, (letter) => letter.toLowerCase());
    const rules: Rules = require(`dynalite/validations/${file}`);
    const run: (store: Store, input: JsonObject, done: Callback<JsonObject>) => void = require(
      `dynalite/actions/${file}`,
    );
    return [action, { rules, run }];
  }),
);

/** On disk if there is a path, else in memory. */
export function createLevel(path: string | undefined): Level {
  const level = db.create({ path }).db;
  // dynalite covers `batch` with a method of its own that drops the options, and `sync` is one of them.
  Reflect.deleteProperty(level, 'batch');
  return level;
}

export const writeUnits = (item: Item | undefined): number => db.capacityUnits(item, false);

function asAwsError(error: unknown): unknown {
  const { body } = error as { body?: { __type: string; message?: string; Message?: string } };
  return body ? new AwsError(body.__type.replace(/^.*#/, ''), body.message ?? body.Message) : error;
}

/** Validates a request, and gives the function that carries it out. */
export function prepare(action: string, input: JsonObject, store: Store): () => Promise<JsonObject> {
  const found = modules.get(action);
  if (!found) throw new AwsError('UnknownOperationException', `The local engine has no dynamodb:${action}.`);
  try {
    // It deletes the fields that it does not know from what it is given.
    const checked = validations.checkTypes({ ...input }, found.rules.types);
    validations.checkValidations(checked, found.rules.types, found.rules.custom, store);
    return () =>
      new Promise((resolve, reject) => {
        found.run(store, checked, (error, reply) => (error ? reject(asAwsError(error)) : resolve(reply ?? {})));
      });
  } catch (error) {
    throw asAwsError(error);
  }
}
