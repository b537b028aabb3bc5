import type { ErrorInfo } from '../errors.js';
import type { LogPlace } from '../format/logs.js';
import type { TaskRecord } from '../format/task-record.js';
import type { Json, JsonObject } from '../json.js';

// What a vendor can say, in the terms of the job rule.

/** What any answer about a job may add. */
export interface JobDetails {
  /** The vendor's page for the job. */
  url?: string;
  /** It is added to the task's output, and stays there on every path. */
  output?: JsonObject;
  /** Where `relatch logs` finds the job's lines. */
  log?: LogPlace;
  /** Set by Relatch, once it has stored a large output. */
  wholeOutput?: TaskRecord['wholeOutput'];
}

/** A job at the vendor. */
export interface JobRef extends JobDetails {
  id: string;
  /** The submit joined a job that somebody else had started, so Relatch never cancels it. */
  attached?: boolean;
}

/** Other work holds the resource, and this call started nothing. */
export interface Busy {
  kind: 'busy';
  /** The job in the way, if the vendor shows it. When it belongs to another task, Relatch waits, whatever `action` is. */
  job?: JobRef;
  action: 'wait' | 'attach' | 'fail';
  /** The vendor has tied this refusal to the key, so no earlier send of it started a job either, and no later one can. */
  keyIsSpent?: boolean;
  /** The task's error under `fail`, or once the wait has run out. */
  error: ErrorInfo;
}

export interface Effects {
  /**
   * Says which of the job's work may have taken effect, where a second job would do it again. It is added to the task's
   * error, and no retry follows.
   */
  unrepeatable?: string;
}

/** The vendor has forgotten the job, which may have succeeded. */
export interface Lost extends Effects {
  message: string;
}

export type Submitted =
  /** `existing` says whether a resend met a job that was already there, where the vendor shows that. */
  | { kind: 'started'; job: JobRef; existing?: boolean }
  /** The vendor took the request and names no job. The task keeps its resource lock until `find` shows one. */
  | { kind: 'accepted' }
  /** The vendor refused the request, and no job exists under this key. It counts as a failed attempt. */
  | { kind: 'rejected'; error: ErrorInfo }
  /** A job had this key, and the vendor has forgotten it. */
  | ({ kind: 'lost' } & Lost)
  | Busy;

interface Ended extends JobDetails {
  /** When the vendor says that the job ended, in epoch milliseconds. */
  endedAt?: number;
}

export type JobStatus =
  /** Also for a status that the connector does not know. */
  | (JobDetails & {
      state: 'active';
      memo?: Json;
      /** The vendor has no way to stop the job. `cancel` is not called, and a stop or timeout says that it goes on. */
      uncancellable?: boolean;
      /** The job goes on only if it is told to. Relatch stores `memo`, and then calls the connector's `resume`. */
      stalled?: boolean;
    })
  | (Ended & { state: 'succeeded' })
  | (Ended & Effects & { state: 'failed' | 'cancelled'; error: ErrorInfo })
  /** The vendor gave the job an id, and then turned it away at a limit. The task waits and tries again, and spends no retry. */
  | (Ended & { state: 'failed'; neverBegan: true; error: ErrorInfo })
  /**
   * The job worked, and judged the data. It spends no retry: `final` fails the task, `skip` skips it, and after `not_yet`
   * a sensor checks again.
   */
  | (Ended & { state: 'failed'; verdict: 'final' | 'skip' | 'not_yet'; error: ErrorInfo })
  /** The vendor definitely has no such job. When in doubt, throw. */
  | ({ state: 'lost' } & Lost);

/**
 * Whether asking again can help.
 * - `passing`: an outage, such as a 429, a 5xx, a reset or a timeout.
 * - `doubtful`: an outage or a wrong URL, such as a refused connection or a web page where JSON was due.
 * - `lasting`: nothing changes until a person acts, as with refused credentials.
 * - `final`: the vendor can never answer this question with these rights, so waiting is pointless.
 */
export type Persistence = 'passing' | 'doubtful' | 'lasting' | 'final';

export interface NoAnswer {
  error: ErrorInfo;
  persistence: Persistence;
  /** The submit surely started nothing. */
  noEffect: boolean;
  retryAfterSeconds?: number;
}
