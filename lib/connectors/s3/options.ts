import * as z from 'zod';
import { type SensorOptions, sensorShape } from '../../model/dag/sensors.js';
import { strictKeys } from '../../model/parsing.js';
import { type ResourceKind, resourceOption } from '../kit/aws-resource.js';

/** The options of `waitForS3`, with the construct replaced by text. */
export interface S3Options extends SensorOptions {
  bucket: string;
  key?: string;
  prefix?: string;
}

export const BUCKET: ResourceKind = {
  service: 's3',
  prefix: '',
  name: /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/,
  page: /\/s3\/buckets\/([^/?]+)/,
  help: 'give a bucket: the construct, its name or its ARN. A folder in it goes in key or prefix',
};

const NO_WILDCARDS = 'and S3 has no wildcards. Give what stands before it as prefix';

// A key may hold any of these, but one that is written so is nearly always a mistake, and would wait a day to show it.
export const pathInBucket = z
  .string()
  .refine((text) => !/^(?:s3a?|https):\/\/|^arn:/.test(text), 'is a whole address. Give only what follows the bucket')
  .refine((text) => !text.startsWith('/'), 'begins with "/", which S3 would take for part of the name. Leave it out')
  .refine((text) => text === text.trim(), 'begins or ends with white space. Leave it out');

const filledPath = pathInBucket.refine(
  (text) => !/\*|\[[!^]?(?:\w-\w)+\]/.test(text),
  `holds "*" or a range such as [a-c], ${NO_WILDCARDS}`,
);

/** Real names such as `report[1].csv` also look like patterns, so these pass where a template brings them. */
const writtenPath = pathInBucket.refine(
  (text) => !/[*?]|\[[^[\]]+\]|\{[^{},]*,[^{}]*\}/.test(text.replaceAll(/\{\{.*?\}\}/gs, 'x')),
  `holds *, ?, […] or {…,…}, ${NO_WILDCARDS}. If the name itself has ?, […] or {…}, pass it in a param`,
);

function optionsWith(keyOrPrefix: z.ZodString): z.ZodType<S3Options, S3Options> {
  return strictKeys({
    bucket: z
      .string(BUCKET.help)
      .transform((text) => text.trim().replace(/^s3a?:\/\/|\/$/g, ''))
      .pipe(resourceOption(BUCKET)),
    key: keyOrPrefix.min(1, 'is empty').optional(),
    prefix: keyOrPrefix.optional(),
    ...sensorShape,
  }).refine(({ key, prefix }) => (key === undefined) !== (prefix === undefined), 'give either key or prefix');
}

/** The options as a dag gives them. */
export const optionsSchema = optionsWith(writtenPath);
/** The options with their templates filled in. */
export const filledOptionsSchema = optionsWith(filledPath);
