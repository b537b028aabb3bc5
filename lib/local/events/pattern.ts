import * as z from 'zod';
import type { Json, JsonObject } from '../../model/json.js';

export const STATUS_CHANGE = 'Step Functions Execution Status Change';

/** What a service puts on EventBridge. */
export interface BusEvent {
  source: string;
  detailType: string;
  resources?: string[];
  detail: JsonObject;
}

const prefix = z.strictObject({ prefix: z.string() });
const matcher = z.union([z.string(), prefix, z.strictObject({ 'anything-but': prefix })]);
type Matcher = z.output<typeof matcher>;

export interface EventPattern {
  [field: string]: Matcher[] | EventPattern;
}

/** The patterns that the engine can serve: exact text, a prefix, and anything but a prefix, at any depth. */
export const eventPattern: z.ZodType<EventPattern> = z.lazy(() =>
  z.record(z.string(), z.union([z.array(matcher), eventPattern])),
);

function accepts(choice: Matcher, value: string): boolean {
  if (typeof choice === 'string') return value === choice;
  return 'prefix' in choice ? value.startsWith(choice.prefix) : !accepts(choice['anything-but'], value);
}

export function matches(pattern: EventPattern, event: Json): boolean {
  return Object.entries(pattern).every(([field, wanted]) => {
    const value: Json = Object(event)[field];
    if (!Array.isArray(wanted)) return matches(wanted, value);
    return typeof value === 'string' && wanted.some((choice) => accepts(choice, value));
  });
}
