import type * as z from 'zod';
import type { JsonObject } from '../../model/json.js';
import { strictKeys } from '../../model/parsing.js';
import { type ResourceKind, requestOption, resourceOption, textValues } from '../kit/aws-resource.js';

/** The options of `glueJob`, with the construct replaced by text. */
export interface GlueOptions {
  name: string;
  /**
   * Arguments for this run, over the job's own. A name may be written with or without its leading `--`.
   * @default none
   */
  arguments?: Record<string, string | number | boolean>;
  /**
   * More fields for `StartJobRun`, such as `NumberOfWorkers` or `Timeout`.
   * @default none
   */
  request?: JsonObject;
}

/** The argument that holds the attempt's key. Glue has no client token, so a run is found again by this. */
export const MARKER = '--relatch_key';

export const JOB: ResourceKind = {
  service: 'glue',
  prefix: 'job/',
  name: /^(?!https?:)[^*?\p{Cc}]{1,255}$/u,
  page: /#\/(?:editor\/)?job\/([^/?]+)/,
  help: 'give a Glue job: the construct, its name or its ARN',
};

/** A script reads only the arguments that begin with `--`. */
export function argumentName(given: string): string {
  return `--${given.trim().replace(/^-+/, '')}`;
}

export const optionsSchema: z.ZodType<GlueOptions, GlueOptions> = strictKeys({
  name: resourceOption(JOB),
  arguments: textValues
    .superRefine((given, context) => {
      const names = Object.keys(given).map(argumentName);
      const doubled = names.find((name, index) => names.indexOf(name) !== index);
      if (doubled) context.addIssue(`${doubled} is given twice`);
      if (names.includes(MARKER)) context.addIssue(`leave out ${MARKER}: Relatch sets it, to find the run again`);
    })
    .optional(),
  request: requestOption({
    JobName: 'use the option "name"',
    Arguments: 'use the option "arguments"',
    JobRunId: 'each attempt is a new run',
  }).optional(),
});
