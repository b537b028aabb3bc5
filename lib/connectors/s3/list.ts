import { errorInfo } from '../../model/errors.js';
import type { StoredObject } from '../../model/events/uploads.js';
import { jsonBytes } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { lasting } from '../connector-error.js';
import { awsClients, awsFailure, httpStatusOf, oddReply } from '../kit/aws.js';
import { located } from '../kit/aws-resource.js';
import { isData, scratchFolderOf } from './data-files.js';
import { BUCKET, type S3Options } from './options.js';

/** Further pages are read only while little of what has come is data. */
const MOST_PAGES = 10;
/** It sorts after every other character, so a listing that starts after a folder's name and this leaves the folder out. */
const LAST_CHARACTER = '\u{10FFFF}';

const s3In = awsClients(
  () => import('./sdk.js'),
  (sdk, options) => new sdk.S3Client({ ...options, followRegionRedirects: true }),
);

/**
 * Even one key is looked for in a listing: `HeadObject` needs the right to read the data, and its answers do not tell a
 * missing key from a missing bucket.
 */
export async function findObject(Bucket: string, key: string, signal: AbortSignal): Promise<StoredObject | undefined> {
  const { objects } = await list({ Bucket, Prefix: key, MaxKeys: 1 }, signal);
  return objects.find((found) => found.key === key);
}

/** The first objects that the task waits for, in S3's order. */
export async function findKeys(
  options: S3Options,
  signal: AbortSignal,
): Promise<{ keys: string[]; truncated: boolean }> {
  const { key, prefix = '' } = options;
  const Bucket = located(BUCKET, options.bucket).name;
  if (key !== undefined) {
    return { keys: (await findObject(Bucket, key, signal)) ? [key] : [], truncated: false };
  }
  const keys: string[] = [];
  let bytes = 0;
  let StartAfter: string | undefined;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const page = await list({ Bucket, Prefix: prefix, StartAfter }, signal);
    for (const { key: found } of page.objects.filter((each) => isData(each.key, prefix))) {
      bytes += jsonBytes(found) + 1;
      if (bytes > LIMITS.outputListBytes) return { keys, truncated: true };
      keys.push(found);
    }
    if (!page.hasMore) return { keys, truncated: false };
    const last = page.objects.at(-1)?.key;
    const scratch = last && scratchFolderOf(last, prefix);
    StartAfter = scratch ? scratch + LAST_CHARACTER : (last ?? StartAfter);
  }
  if (keys.length > 0) return { keys, truncated: true };
  throw lasting(
    'InvalidOptions',
    `The first ${MOST_PAGES} pages under its prefix hold only folders and unfinished files. Give a longer one.`,
  );
}

async function list(
  input: { Bucket: string; Prefix: string; MaxKeys?: number; StartAfter?: string },
  abortSignal: AbortSignal,
): Promise<{ objects: StoredObject[]; hasMore: boolean }> {
  try {
    const { sdk, client } = await s3In();
    const page = await client.send(new sdk.ListObjectsV2Command(input), { abortSignal });
    if (page.IsTruncated === undefined) throw oddReply('S3', 'a listing');
    const objects = (page.Contents ?? []).map(({ Key = '', ETag, LastModified }) => ({
      key: Key,
      etag: ETag,
      modifiedAt: LastModified?.getTime(),
    }));
    return { objects, hasMore: page.IsTruncated };
  } catch (error) {
    const { name, message } = errorInfo(error);
    if (name === 'NoSuchBucket') throw lasting('UnknownBucket', `There is no bucket ${input.Bucket}.`);
    if (httpStatusOf(error) === 400 && name !== 'RequestTimeout') {
      throw lasting('RequestRefused', `S3 refused to list ${input.Bucket}: ${name}: ${message}`);
    }
    throw awsFailure('S3', error, `Relatch needs s3:ListBucket on ${input.Bucket}. Check the bucket's policy.`);
  }
}
