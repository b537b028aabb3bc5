import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import type { JsonObject } from '../model/json.js';
import type { Caller } from './calls.js';
import { AwsError } from './errors.js';
import type { TopicMessage } from './records.js';
import { parseJson, parseRequest } from './request.js';
import type { ResolvedResource } from './template/specs.js';

const secretRequest = z.object({ SecretId: z.string() });

/** Secrets Manager's GetSecretValue. */
export function getSecret(input: JsonObject, caller: Caller, lookUp: (id: string) => string | undefined): JsonObject {
  // Functions call in process, so nothing that arrives over a socket can pass for one.
  if (caller.kind !== 'function') {
    throw new AwsError('AccessDeniedException', 'The local engine gives secrets only to its own functions.');
  }
  const { SecretId } = parseRequest(secretRequest, input);
  const SecretString = lookUp(SecretId);
  if (SecretString !== undefined) return { Name: SecretId, SecretString };
  throw new AwsError('ResourceNotFoundException', "Secrets Manager can't find the specified secret.");
}

const newSecretRequest = secretRequest.extend({ SecretString: z.string() });

/** The secrets whose values Secrets Manager would generate. Each engine makes its own, and forgets them as it ends. */
export class GeneratedSecrets {
  readonly #values = new Map<string, string>();

  deploy(resources: readonly ResolvedResource[]): void {
    for (const { arn, properties } of resources) {
      if (properties.GenerateSecretString && !this.#values.has(arn))
        this.#values.set(arn, randomBytes(32).toString('hex'));
    }
  }

  get(arn: string): string | undefined {
    return this.#values.get(arn);
  }

  /** PutSecretValue. */
  put(input: JsonObject, caller: Caller): JsonObject {
    const { SecretId, SecretString } = parseRequest(newSecretRequest, input);
    if (caller.kind !== 'function' || !this.#values.has(SecretId)) {
      throw new AwsError(
        'AccessDeniedException',
        'The local engine changes only its own secrets, for its own functions.',
      );
    }
    this.#values.set(SecretId, SecretString);
    return { ARN: SecretId };
  }
}

const publishRequest = z.object({
  TopicArn: z.string().startsWith('arn:aws:sns:'),
  Subject: z
    .string()
    .regex(/^\P{Cc}{1,99}$/u, 'must be one line of fewer than 100 characters')
    .optional(),
  Message: z
    .string()
    .min(1)
    .refine((message) => Buffer.byteLength(message) <= 256 * 1024, 'is larger than 256 KiB'),
  MessageStructure: z.literal('json').optional(),
});

const byProtocol = z.object({ default: z.string(), email: z.string().optional() });

/** Reads SNS's Publish, whose input is a flat form. */
export function readPublication(input: JsonObject, time: number): TopicMessage {
  const { TopicArn, Subject, Message, MessageStructure } = parseRequest(publishRequest, input, 'InvalidParameter');
  const attributes: Record<string, string> = {};
  for (let entry = 1; input[`MessageAttributes.entry.${entry}.Name`]; entry++) {
    const field = (name: string) => String(input[`MessageAttributes.entry.${entry}.${name}`]);
    attributes[field('Name')] = field('Value.StringValue');
  }
  const { default: message, email = message } = MessageStructure
    ? parseRequest(byProtocol, parseJson(Message, 'InvalidParameter'), 'InvalidParameter')
    : { default: Message };
  return { time, topicArn: TopicArn, subject: Subject, message, email, attributes };
}
