import type { EventPattern as CdkPattern } from 'aws-cdk-lib/aws-events';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';
import * as z from 'zod';
import { resourceOption } from '../../connectors/kit/aws-resource.js';
import { BUCKET, pathInBucket } from '../../connectors/s3/options.js';
import type { StartSource } from '../../model/events/sources.js';
import { isPlainData } from '../../model/json.js';
import { describeIssues, strictKeys } from '../../model/parsing.js';

// What users list in a dag's `startOn`.

export interface S3ObjectOptions {
  /** The construct, its name or its ARN. It must be in the stack's account and region. */
  bucket: IBucket | string;
  /**
   * Only keys that begin with this.
   * @default any
   */
  prefix?: string;
  /**
   * Only keys that end with this.
   * @default any
   */
  suffix?: string;
  /**
   * With `false`, Relatch leaves the bucket alone, and you must have it send its events to EventBridge.
   * @default true
   */
  enableEvents?: boolean;
}

export interface AwsEventOptions {
  /** For the default event bus, as the CDK or as EventBridge writes it. */
  pattern: CdkPattern | Record<string, unknown>;
  /**
   * A template such as `{{ event.detail.orderId }}`. Events for which it has the same value share one run.
   * @default each event has its own
   */
  key?: string;
}

const literal = (text: z.ZodString) =>
  text.refine(
    (given) => !/\*|\{\{/.test(given),
    'takes no wildcard and no template. Give plain text, in prefix and suffix',
  );

const s3Schema = strictKeys({
  bucket: z.union([z.custom<IBucket>((given) => Construct.isConstruct(given)), resourceOption(BUCKET)], BUCKET.help),
  prefix: literal(pathInBucket).optional(),
  suffix: literal(z.string().trim()).optional(),
  enableEvents: z.boolean().optional(),
});

const eventSchema = strictKeys({
  pattern: z.custom<AwsEventOptions['pattern']>(isPlainData, "give an object, such as { source: ['aws.glue'] }"),
  key: z.string().optional(),
});

/** Starts one run for each new object in a bucket. Its templates read `event.bucket`, `event.key` and `event.size`. */
export function s3Object(options: S3ObjectOptions): StartSource {
  const { data, error } = s3Schema.safeParse(options);
  const problem = error && `s3Object: ${describeIssues(error)}`;
  return { kind: 's3', prefix: data?.prefix, suffix: data?.suffix, problem, given: () => data };
}

/** Starts one run for each EventBridge event that matches a pattern. Its templates read it as `event`. */
export function awsEvent(options: AwsEventOptions): StartSource {
  const { data, error } = eventSchema.safeParse(options);
  return { kind: 'event', key: data?.key, problem: error && `awsEvent: ${describeIssues(error)}`, given: () => data };
}

export const s3OptionsOf = (source: StartSource): S3ObjectOptions => s3Schema.parse(source.given?.());
export const eventOptionsOf = (source: StartSource): AwsEventOptions => eventSchema.parse(source.given?.());
