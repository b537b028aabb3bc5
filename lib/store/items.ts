import * as z from 'zod';
import { Refusal } from '../model/errors.js';
import type { Marks, Put, Revision } from './changes.js';
import { FORMAT_VERSION } from './format.js';

// A record as a table item, and back. It is kept as JSON text, so users' numbers and keys stay as they are.

export type Item = Record<string, unknown>;

/** A record with the revision that it was read at. */
export type Stored<T> = T & Revision;

const itemSchema = z.object({ rev: z.string(), data: z.string() });
const MARKS = { open: true, owner: true, dagAndState: true, startKey: true } satisfies Record<keyof Marks, true>;
const ATTRIBUTES = { pk: true, sk: true, version: true, rev: true, data: true, ...MARKS };

function without(all: Item, known: object): Item {
  return Object.fromEntries(Object.entries(all).filter(([key]) => !Object.hasOwn(known, key)));
}

export function encode({ key, record, marks, unread, version = 1 }: Omit<Put, 'kind' | 'expected'>, rev: string): Item {
  const data = JSON.stringify({ ...unread?.fields, ...record, rev: undefined, unread: undefined });
  return { ...unread?.attributes, ...key, ...marks, version, rev, data };
}

export function decode<T extends object>(schema: z.ZodType<T>, item: Item): Stored<T> {
  const subject = `Item ${item.pk} ${item.sk}`;
  if (typeof item.version === 'number' && item.version > FORMAT_VERSION) {
    throw new Refusal(
      'NewerFormat',
      `${subject} has format version ${item.version}, and this release of Relatch reads up to ${FORMAT_VERSION}. Upgrade Relatch.`,
    );
  }
  const { rev, data } = itemSchema.parse(item);
  const written: Item = JSON.parse(data);
  const parsed = schema.safeParse(written);
  if (!parsed.success) throw unreadable(subject, written, parsed.error);
  const unread = { fields: without(written, parsed.data), attributes: without(item, ATTRIBUTES) };
  const isAllRead = Object.keys(unread.fields).length + Object.keys(unread.attributes).length === 0;
  return isAllRead ? { ...parsed.data, rev } : { ...parsed.data, rev, unread };
}

function unreadable(subject: string, written: Item, error: z.ZodError): Refusal {
  const { code, path = [] } = error.issues[0] ?? {};
  const value = path.reduce<unknown>((parent, key) => Reflect.get(Object(parent), key), written);
  // Only a word from a fixed list is quoted, since any other value may be a user's.
  const found = code === 'invalid_value' ? `the value ${JSON.stringify(value)}` : 'a value';
  return new Refusal(
    'NewerFormat',
    `${subject} has ${found} in ${path.join('.')}, which this release of Relatch does not know. ` +
      'A later release wrote it, or it was edited by hand. Upgrade Relatch; the item has been left as it is.',
  );
}
