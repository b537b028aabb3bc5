import type { AwsAccount } from './account-types.js';
import type { AwsRequest, Origin, Switchboard } from './calls.js';
import type { Counters, DeadLetter, LogEntry } from './records.js';
import type { Scope } from './scope.js';

/** What the engine's parts share. */
export interface Context {
  /** Closes with the engine, and carries its clock. */
  scope: Scope;
  region: string;
  account: string;
  /** Where the functions' requests for the user's own resources go. */
  aws?: AwsAccount;
  standIns?: boolean;
  program?: string;
  random: () => number;
  /** How far behind an eventually consistent read is, in milliseconds. Absent if none lags. */
  drawLagMs?: () => number;
  counters: Counters;
  switchboard: Switchboard;
  /** Makes an AWS call as `origin`, past the interceptor. */
  callAws(request: AwsRequest, origin: Origin): Promise<unknown>;
  log(entry: Omit<LogEntry, 'time'>): void;
  deadLetter(letter: Omit<DeadLetter, 'time'>): void;
  /** Records a fault of the engine itself, which has no caller to be thrown to. */
  report(error: unknown): void;
}
