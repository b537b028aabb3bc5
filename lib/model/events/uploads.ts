import * as z from 'zod';
import { Refusal } from '../errors.js';
import type { JsonObject } from '../json.js';
import type { StartSource } from './sources.js';

// S3's "Object Created" events. AWS does not say whether their keys are URL-encoded, and those who use them disagree.

export const UPLOAD_EVENT = { source: 'aws.s3', detailType: 'Object Created' };

export interface Upload {
  bucket: string;
  /** What the object's key may be: as it is written, and decoded if that differs. */
  keys: [string, ...string[]];
  size: number;
  etag?: string;
  versionId?: string;
  /** Tells it from other uploads to the same key. */
  serial: string;
}

const eventSchema = z.object({
  id: z.string().default(''),
  source: z.literal(UPLOAD_EVENT.source),
  'detail-type': z.literal(UPLOAD_EVENT.detailType),
  detail: z.object({
    bucket: z.object({ name: z.string() }),
    object: z.object({
      key: z.string().min(1),
      size: z.number().default(0),
      etag: z.string().optional(),
      sequencer: z.string().optional(),
      'version-id': z.string().optional(),
    }),
  }),
});

/** What a person may write in place of an event. Its key is the real one. */
const shortSchema = z.strictObject({
  bucket: z.string().trim().min(1),
  key: z.string().min(1),
  size: z.number().default(0),
  sequencer: z.union([z.string(), z.number().transform(String)]).default(''),
});

export function uploadIn(event: JsonObject): Upload | undefined {
  const short = shortSchema.safeParse(event).data;
  if (short) return { bucket: short.bucket, keys: [short.key], size: short.size, serial: short.sequencer };
  const { id, detail } = eventSchema.safeParse(event).data ?? {};
  if (id === undefined || !detail) return undefined;
  const { key, size, etag, sequencer, 'version-id': versionId } = detail.object;
  // An etag repeats when the same bytes are uploaded again, and the event's id may differ between duplicates.
  return {
    bucket: detail.bucket.name,
    keys: readingsOf(key),
    size,
    etag,
    versionId,
    serial: sequencer ?? versionId ?? id,
  };
}

function readingsOf(key: string): Upload['keys'] {
  // No encoding leaves a space or an accent as it is.
  if (/[^!-~]/.test(key)) return [key];
  try {
    const decoded = decodeURIComponent(key.replaceAll('+', ' '));
    return decoded === key ? [key] : [key, decoded];
  } catch {
    return [key];
  }
}

/** The console makes a folder by uploading an empty object whose key ends in a slash. That is no file. */
export function wantsObject(source: StartSource, { bucket, size }: Upload, key: string): boolean {
  const { prefix = '', suffix = '' } = source;
  const isFolder = key.endsWith('/') && size === 0;
  return (
    source.kind === 's3' &&
    (source.bucket ?? bucket) === bucket &&
    key.startsWith(prefix) &&
    key.endsWith(suffix) &&
    !isFolder
  );
}

/** As much of a prefix as is the same whether or not keys are encoded, which is all that a rule can be given. */
export function unencodedStart(prefix: string): string {
  return /^[\w/.-]*/.exec(prefix)?.[0] ?? '';
}

export interface StoredObject {
  key: string;
  etag?: string;
  modifiedAt?: number;
}

/** How far apart an object's time and its event's may be. A multipart upload has the time of its beginning, and then only its etag tells. */
const SAME_MOMENT = 5000;

/** Which of an upload's possible keys is the real one, given those that the bucket has. */
export function realKeyOf(upload: Upload, time: number, found: readonly StoredObject[]): string {
  const sameBytes = found.filter(({ etag }) => etag !== undefined && etag.replaceAll('"', '') === upload.etag);
  const sameMoment = sameBytes.filter(({ modifiedAt = 0 }) => Math.abs(modifiedAt - time) <= SAME_MOMENT);
  const [only] = [found, sameBytes, sameMoment].find(({ length }) => length === 1) ?? [];
  if (only) return only.key;
  throw unclearKey(upload, `the bucket has ${found.length === 0 ? 'neither' : 'both'}`);
}

export function unclearKey({ bucket, keys, serial }: Upload, why: string): Refusal {
  const short = JSON.stringify({ bucket, key: keys.at(-1), sequencer: serial });
  return new Refusal(
    'InvalidInput',
    `The event's key may mean ${keys.map((key) => JSON.stringify(key)).join(' or ')}, and ${why}. ` +
      `To name the object yourself, give an event such as ${short}`,
  );
}
