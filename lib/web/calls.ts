import type { Input, OperationName, Reply as OperationReply } from '../operations/table.js';

// The page calls operations by name. It imports only these types, so the compiler checks both ends.

/** What the server adds to the reply of `site`. */
export interface Serving {
  schedules: boolean;
  standIns: boolean;
  /** Only where the page is hosted. */
  signedInAs?: string;
}

export type { Input, OperationName };
export type Reply<Name extends OperationName> = OperationReply<Name> & (Name extends 'site' ? Serving : unknown);
