import { Fn, Token } from 'aws-cdk-lib';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { GrantScope } from '../../model/dag/grants.js';
import type { SensorFactory, SensorOptions } from '../../model/dag/sensors.js';
import { Refusal } from '../../model/errors.js';
import { locate } from '../kit/aws-resource.js';
import { awsTask, isConstruct } from '../kit/aws-task.js';
import { BUCKET, optionsSchema, type S3Options } from './options.js';
import { sampleName } from './sample-name.js';

export type WaitForS3Options = SensorOptions & {
  /** The construct, its name or its ARN. */
  bucket: IBucket | string;
} & (
    | {
        /** The whole key of the object to wait for. */
        key: string;
        prefix?: never;
      }
    | {
        /** Waits for any object whose key begins with this. An empty folder is none. */
        prefix: string;
        key?: never;
      }
  );

const makeTask = awsTask<WaitForS3Options, S3Options>({
  name: 'wait-for-s3',
  options: optionsSchema,
  fromConstructs: ({ bucket }, refer) =>
    isConstruct(bucket) ? { bucket: refer(bucket, bucket.bucketName, { sample: sampleName(bucket) }) } : {},
  grants: ({ bucket }, scope) => [{ actions: ['s3:ListBucket'], resources: [bucketArn(bucket, scope)] }],
});

/** Waits until an object is in an S3 bucket. */
export const waitForS3: SensorFactory<WaitForS3Options> = (options) => ({
  ...makeTask(options),
  kind: { is: 'sensor', looksAt: 's3' },
});

function bucketArn(given: string, scope: GrantScope): string {
  const filled = scope.fillVars('bucket', given).trim();
  if (!Token.isUnresolved(filled) && !locate(BUCKET, filled)) {
    throw new Refusal('InvalidDag', `bucket comes to "${filled}"; ${BUCKET.help}.`);
  }
  // A token may come to a name or to an ARN. Joining it to itself with the text that precedes the name in an ARN, and
  // splitting there, gives the name as the second piece in both cases.
  return `arn:${scope.partition}:s3:::${Fn.select(1, Fn.split(':::', `${filled}:::${filled}`))}`;
}
