import * as z from 'zod';
import { DESTINATION_KINDS, type Destination } from '../format/alerts.js';
import { parseOrRefuse, strictKeys } from '../parsing.js';

// The options that say where alerts go.

export interface DestinationOptions {
  /**
   * The name of its secret.
   * @default 'slack' or 'pagerduty'
   */
  credentials?: string;
}

const secretName = z
  .string()
  .regex(/^\w[\w-]*$/, 'give the secret\'s name, in letters, digits, "_" and "-"; never its value');

function destination(kind: Destination['kind'], subject: string, options: DestinationOptions): Destination {
  const schema = strictKeys({ credentials: secretName.default(kind) });
  return { kind, ...parseOrRefuse(schema, options, 'InvalidDag', subject) };
}

/** Posts alerts to the channel of the incoming webhook in a secret. */
export function slack(options: DestinationOptions = {}): Destination {
  return destination('slack', 'slack()', options);
}

/** Opens a PagerDuty alert for a run, and resolves it when the run succeeds or is cancelled. */
export function pagerDuty(options: DestinationOptions = {}): Destination {
  return destination('pagerduty', 'pagerDuty()', options);
}

export function destinationName({ kind, credentials }: Destination): string {
  return `${kind}#${credentials}`;
}

export function distinctDestinations(destinations: readonly Destination[]): Destination[] {
  return [...new Map(destinations.map((each) => [destinationName(each), each])).values()];
}

/**
 * Each destination adds an item to the transaction that stores an alert, and that item may hold all of the alert's
 * text.
 */
const MOST_DESTINATIONS = 10;
const A_LIST = 'give a list such as [slack(), pagerDuty()]';

export const notifySchema = z
  .array(z.object({ kind: z.enum(DESTINATION_KINDS, A_LIST), credentials: secretName }, A_LIST), A_LIST)
  .max(MOST_DESTINATIONS, `give at most ${MOST_DESTINATIONS}`)
  .transform(distinctDestinations);
