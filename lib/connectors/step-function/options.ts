import { unescape as decodeUrl } from 'node:querystring';
import * as z from 'zod';
import type { JsonObject } from '../../model/json.js';
import { strictKeys } from '../../model/parsing.js';
import { hasTemplate } from '../../model/template/syntax.js';

export interface ExecutionOptions {
  /** The ARN of a Standard state machine, or of a version or alias of one; or the address of its console page. */
  stateMachineArn: string;
  /**
   * The execution's input.
   * @default {}
   */
  input?: JsonObject;
}

export const ARN_HELP = "give a state machine's ARN, such as arn:aws:states:eu-west-1:123456789012:stateMachine:NAME";

const ARN = /^arn:aws[a-z-]*:states:[a-z0-9-]+:\d{12}:stateMachine:[^\s:{}/?#]{1,80}(:[\w.-]+)?$/;

export function isStateMachineArn(text: string): boolean {
  return ARN.test(text);
}

function arnIn(text: string): string {
  return (text.startsWith('https://') && /arn:[^?&#/]+/.exec(decodeUrl(text))?.[0]) || text;
}

export const optionsSchema: z.ZodType<ExecutionOptions, ExecutionOptions> = strictKeys({
  stateMachineArn: z
    .string(ARN_HELP)
    .trim()
    .transform(arnIn)
    // A CDK token passes, so that `dag()` can refuse it with the fix.
    .refine((text) => hasTemplate(text) || text.includes('{Token[') || isStateMachineArn(text), ARN_HELP),
  input: z.record(z.string(), z.json(), 'give an object, not JSON text').optional(),
});
