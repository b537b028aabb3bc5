import { errorInfo } from '../../model/errors.js';
import type { Json } from '../../model/json.js';
import type { Context } from '../context.js';
import { AwsError } from '../errors.js';
import type { DeliveryPolicy } from '../template/properties.js';

const LONGEST_PAUSE_MS = 300_000;

function isPassing(error: unknown): boolean {
  return !(error instanceof AwsError) || error.status >= 429 || error.name === 'ThrottlingException';
}

/** Hands something to a target as EventBridge does: passing faults are retried, and the rest is dead-lettered. */
export async function deliver(
  context: Context,
  source: string,
  { RetryPolicy, DeadLetterConfig }: DeliveryPolicy,
  body: (attempt: number) => Json,
  send: (body: Json) => Promise<unknown>,
): Promise<void> {
  const { scope } = context;
  const expiry = scope.clock.now() + RetryPolicy.MaximumEventAgeInSeconds * 1000;
  for (let attempt = 1; ; attempt++) {
    const sent = body(attempt);
    try {
      await send(sent);
      return;
    } catch (error) {
      const pause = Math.min(1000 * 2 ** (attempt - 1), LONGEST_PAUSE_MS);
      if (isPassing(error) && attempt <= RetryPolicy.MaximumRetryAttempts && scope.clock.now() + pause <= expiry) {
        await scope.sleep(pause);
        continue;
      }
      const { name, message } = errorInfo(error);
      context.log({ source: 'engine', line: `${source} could not reach its target: ${name}: ${message}` });
      if (DeadLetterConfig) context.deadLetter({ queueArn: DeadLetterConfig.Arn, source, body: sent, error: name });
      return;
    }
  }
}

/** Runs a delivery that nobody waits for. An interceptor that throws has simply lost it. */
export function inBackground(delivery: Promise<unknown>): void {
  delivery.catch(() => {});
}
