import type { JsonObject } from '../json.js';

/** The global in which the embedded engine offers its functions a `Shortcut`. Lambda has no such global. */
export const SHORTCUT_GLOBAL = 'relatchShortcut';

/** A call for the deployment's own table or state machines, with its input as on the wire. */
export interface OwnCall {
  service: 'dynamodb' | 'states';
  action: string;
  input: JsonObject;
}

/**
 * Answers a call with no HTTP request, which the AWS SDK would build and sign only for the same process to take apart.
 * It gives `undefined` if the call must go the whole way. A refusal has the service's name and fields, but no SDK class.
 */
export type Shortcut = (call: OwnCall) => Promise<unknown> | undefined;
