import { errorInfo } from '../../model/errors.js';
import { jsonBytes } from '../../model/json.js';
import { lasting } from '../connector-error.js';
import { awsClients, awsFailure, httpStatusOf, oddReply } from '../kit/aws.js';
import { located } from '../kit/aws-resource.js';
import { BUCKET, type S3Options } from './options.js';

const MOST_KEY_BYTES = 8 * 1024;
/** Further pages are read only while all that has come is folders. */
const MOST_PAGES = 10;

const s3In = awsClients(
  () => import('./sdk.js'),
  (sdk, options) => new sdk.S3Client({ ...options, followRegionRedirects: true }),
);

/**
 * The first objects that the task waits for, in S3's order. Even one key is looked for in a listing: `HeadObject`
 * needs the right to read the data, and its answers do not tell a missing key from a missing bucket.
 */
export async function findKeys(
  options: S3Options,
  signal: AbortSignal,
): Promise<{ keys: string[]; truncated: boolean }> {
  const { key, prefix } = options;
  const Bucket = located(BUCKET, options.bucket).name;
  if (key !== undefined) {
    const page = await list({ Bucket, Prefix: key, MaxKeys: 1 }, signal);
    return { keys: page.keys.filter((found) => found === key), truncated: false };
  }
  let next: string | undefined;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const page = await list({ Bucket, Prefix: prefix, ContinuationToken: next }, signal);
    // The console and Spark make an empty object for a folder, before there is anything in it.
    const files = page.keys.filter((found) => !/(?:\/|_\$folder\$)$/.test(found));
    next = page.next;
    if (files.length === 0 && next !== undefined) continue;
    let bytes = 0;
    const keys = files.filter((found) => {
      bytes += jsonBytes(found) + 1;
      return bytes <= MOST_KEY_BYTES;
    });
    return { keys, truncated: keys.length < files.length || next !== undefined };
  }
  throw lasting(
    'InvalidOptions',
    `The first ${MOST_PAGES} pages under its prefix hold only folders. Give a longer one.`,
  );
}

async function list(
  input: { Bucket: string; Prefix?: string; MaxKeys?: number; ContinuationToken?: string },
  abortSignal: AbortSignal,
): Promise<{ keys: string[]; next?: string }> {
  try {
    const { sdk, client } = await s3In();
    const page = await client.send(new sdk.ListObjectsV2Command(input), { abortSignal });
    if (page.IsTruncated === undefined) throw oddReply('S3', 'a listing');
    return { keys: (page.Contents ?? []).flatMap(({ Key }) => Key ?? []), next: page.NextContinuationToken };
  } catch (error) {
    const { name, message } = errorInfo(error);
    if (name === 'NoSuchBucket') throw lasting('UnknownBucket', `There is no bucket ${input.Bucket}.`);
    if (httpStatusOf(error) === 400 && name !== 'RequestTimeout') {
      throw lasting('RequestRefused', `S3 refused to list ${input.Bucket}: ${name}: ${message}`);
    }
    throw awsFailure(
      'S3',
      error,
      `The job function needs s3:ListBucket on ${input.Bucket}. Check the bucket's policy.`,
    );
  }
}
