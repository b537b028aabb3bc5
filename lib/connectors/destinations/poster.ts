import type * as z from 'zod';
import type { Notice } from '../../model/alerts/notice.js';

/** How notices reach one kind of destination. */
export interface Poster<Credentials = unknown> {
  credentials: z.ZodType<Credentials>;
  /** The key of the secret that a value pasted alone stands for. */
  mainKey: string;
  /** The pause after each post that keeps within the destination's rate limit, in milliseconds. */
  pause: number;
  /** Sends one request, with as many of the first notices as fit it, and says how many. Throws a `ConnectorError`. */
  post(
    notices: readonly [Notice, ...Notice[]],
    call: { credentials: Credentials; signal: AbortSignal; now(): number },
  ): Promise<number>;
}
