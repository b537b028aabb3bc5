import * as z from 'zod';
import { patternSchema } from '../../model/events/pattern.js';
import type { JsonObject } from '../../model/json.js';
import { Unknown } from '../template/resolver.js';

export const STATUS_CHANGE = 'Step Functions Execution Status Change';

/** What a service puts on EventBridge. */
export interface BusEvent {
  /** The name of its bus, if that is not the default one. */
  bus?: string;
  /** Default: a new one, and the present time. */
  id?: string;
  time?: string;
  source: string;
  detailType: string;
  resources?: string[];
  detail: JsonObject;
}

/** A synthesized pattern. What only a deployment can name is not on the engine, so no event matches it. */
export const eventPattern = z.preprocess(
  (pattern) =>
    JSON.parse(JSON.stringify(pattern, (_, value) => (value instanceof Unknown ? `(${value.reason})` : value))),
  patternSchema,
);
