import * as z from 'zod';
import type { JsonObject } from '../../model/json.js';

const matchers = z.array(z.union([z.string(), z.strictObject({ prefix: z.string() })]));

export const STATUS_CHANGE = 'Step Functions Execution Status Change';

/** The patterns that the engine can serve: it sends no events but executions' status changes. */
export const eventPattern = z.strictObject({
  source: z.tuple([z.literal('aws.states')]),
  'detail-type': z.tuple([z.literal(STATUS_CHANGE)]).optional(),
  detail: z.record(z.string(), matchers).default({}),
});

export function matchesDetail(pattern: z.infer<typeof eventPattern>, detail: JsonObject): boolean {
  return Object.entries(pattern.detail).every(([field, choices]) => {
    const value = detail[field];
    return (
      typeof value === 'string' &&
      choices.some((choice) => (typeof choice === 'string' ? value === choice : value.startsWith(choice.prefix)))
    );
  });
}
