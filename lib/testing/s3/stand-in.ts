import { randomUUID } from 'node:crypto';
import { UPLOAD_EVENT } from '../../model/events/uploads.js';
import type { JsonObject } from '../../model/json.js';
import { formatInstant } from '../../model/time/time.js';
import { AwsStandIn } from '../kit/aws.js';
import type { Answer, Incoming, Route, StandInOptions } from '../kit/stand-in.js';

export interface S3StandInOptions extends Pick<StandInOptions, 'now' | 'port'> {
  /**
   * The keys that each bucket has from the start. A bucket that was given as a construct goes by its id in lower case.
   * @default every name is an empty bucket
   */
  buckets?: Record<string, readonly string[]>;
}

const PAGE_KEYS = 1000;

const element = (name: string, text: string | number | boolean) =>
  `<${name}>${String(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</${name}>`;

function xml(status: number, root: string, children: string[]): Answer {
  const body = `<?xml version="1.0" encoding="UTF-8"?>\n<${root}>${children.join('')}</${root}>`;
  return { status, body, headers: { 'content-type': 'application/xml' } };
}

const refusal = (status: number, code: string, message: string) =>
  xml(status, 'Error', [element('Code', code), element('Message', message)]);

/** S3's `ListObjectsV2`, which is its one operation, `list`. It holds keys and no data. */
export class S3StandIn extends AwsStandIn {
  static start(options: S3StandInOptions = {}): Promise<S3StandIn> {
    return new S3StandIn(options).listen();
  }

  readonly service = 's3';
  /** The buckets that may not be listed. */
  readonly denied = new Set<string>();
  readonly #buckets: Map<string, Set<string>>;
  readonly #hasEveryBucket: boolean;
  readonly #etags = new Map<string, string>();
  #uploads = 0;

  private constructor({ buckets, ...options }: S3StandInOptions) {
    super(options);
    this.#hasEveryBucket = buckets === undefined;
    this.#buckets = new Map(Object.entries(buckets ?? {}).map(([name, keys]) => [name, new Set(keys)]));
  }

  /** Makes an object arrive, and gives the event that S3 would send for it, with the key as it is. */
  put(bucket: string, key: string, { size = 1, etag = `etag-${this.#etags.size}` } = {}): JsonObject {
    this.#etags.set(`${bucket}/${key}`, etag);
    this.#buckets.set(bucket, (this.#buckets.get(bucket) ?? new Set<string>()).add(key));
    const sequencer = (++this.#uploads).toString(16).toUpperCase().padStart(18, '0');
    const detail = { bucket: { name: bucket }, object: { key, size, etag, sequencer } };
    const { source, detailType } = UPLOAD_EVENT;
    return { id: randomUUID(), source, 'detail-type': detailType, time: formatInstant(this.now()), detail };
  }

  protected route({ method, path, query }: Incoming): Route | undefined {
    const [, bucket] = /^\/([^/]+)\/?$/.exec(path) ?? [];
    if (method !== 'GET' || bucket === undefined || query.get('list-type') !== '2') return undefined;
    return { operation: 'list', handle: () => this.#list(bucket, query) };
  }

  #list(bucket: string, query: URLSearchParams): Answer {
    if (this.denied.has(bucket)) return refusal(403, 'AccessDenied', 'Access Denied');
    const all = this.#buckets.get(bucket);
    if (!all && !this.#hasEveryBucket) return refusal(404, 'NoSuchBucket', 'The specified bucket does not exist');
    const [prefix, after] = [query.get('prefix') ?? '', query.get('start-after') ?? ''];
    const matching = [...(all ?? [])].filter((key) => key.startsWith(prefix) && key > after).sort();
    const from = Number(query.get('continuation-token') ?? 0);
    const to = from + Math.min(Number(query.get('max-keys') ?? PAGE_KEYS), PAGE_KEYS);
    const keys = matching.slice(from, to);
    return xml(200, 'ListBucketResult', [
      element('Name', bucket),
      element('KeyCount', keys.length),
      element('IsTruncated', to < matching.length),
      to < matching.length ? element('NextContinuationToken', to) : '',
      ...keys.map(
        (key) =>
          `<Contents>${element('Key', key)}${element('ETag', `"${this.#etags.get(`${bucket}/${key}`) ?? ''}"`)}</Contents>`,
      ),
    ]);
  }
}
