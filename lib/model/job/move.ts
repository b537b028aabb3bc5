import type { TaskRecord } from '../format/records.js';

/** A record to store, and what follows once it is stored. With nothing, the next step follows at once. */
export interface Move {
  task: TaskRecord;
  /** Seconds, or `poll` for the polling policy's choice. */
  wait?: number | 'poll';
  /** `takeover` asks for a new execution of the run, which has the deployed graph. */
  call?: 'send' | 'cancel' | 'takeover';
}
