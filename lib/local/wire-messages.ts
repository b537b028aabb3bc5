import type { Origin } from './calls.js';

export interface WireRequest {
  /** Default POST. */
  method?: string;
  path: string;
  /** Names are in lower case. */
  headers: Record<string, unknown>;
  body: string;
}

export interface WireReply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** Answers one HTTP request of an AWS SDK. It rejects only to break the connection. */
export type Wire = (request: WireRequest, origin: Origin) => Promise<WireReply>;
