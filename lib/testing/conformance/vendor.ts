import type { Outcome } from '../kit/stand-in.js';

/** A vendor as the conformance suite needs it. Its jobs run until `finish` or a cancel. Every stand-in is one. */
export interface FakeVendor {
  /**
   * The secret that leads the connector to it.
   * @default the connector needs no secret
   */
  readonly credentials?: object;
  /** The ledger: every job that it ever started, oldest first, forgotten ones included. */
  readonly jobs: readonly { readonly id: string; readonly state: 'running' | Outcome }[];
  /** Ends a running job. */
  finish(id: string, outcome: Outcome): void;
  /** Denies from now on that this ended job exists, as after the vendor's retention period. */
  forget(id: string): void;
  /** Reports this word as the job's status, until called without one. */
  reportStatus(id: string, status?: string): void;
  close(): unknown;
}

/**
 * What most vendors do: `cancel` a job when asked, `forget` one in the end, report other `statuses` than running,
 * succeeded and failed, and run `long jobs`, which a stop cannot wait out.
 */
export type Ability = 'cancel' | 'forget' | 'statuses' | 'long jobs';
