import * as z from 'zod';
import { strictKeys } from '../../model/parsing.js';
import { hasTemplate } from '../../model/template/syntax.js';

export interface FivetranSyncOptions {
  /** The connection's id, such as `calm_river`, or the address of its page. */
  connectionId: string;
  /**
   * What to do when someone else's sync is running on the connection: `wait` for it to end and then sync, `attach` to
   * it and take its outcome, or `fail`.
   * @default 'wait'
   */
  ifRunning?: 'wait' | 'attach' | 'fail';
}

export const CONNECTION_ID_HELP =
  "give the connection's id, such as calm_river, which follows /connections/ in the address of its page, not its name";

export function isConnectionId(text: string): boolean {
  return /^[\w-]{1,200}$/.test(text);
}

const connectionId = z
  .string(CONNECTION_ID_HELP)
  .trim()
  // Connections were once called connectors, and bookmarks still say so.
  .transform((text) => (hasTemplate(text) ? text : (/\/connect(?:ion|or)s\/([^/?#]+)/.exec(text)?.[1] ?? text)))
  .refine((text) => hasTemplate(text) || isConnectionId(text), CONNECTION_ID_HELP);

export const optionsSchema: z.ZodType<FivetranSyncOptions, FivetranSyncOptions> = strictKeys({
  connectionId,
  ifRunning: z.enum(['wait', 'attach', 'fail']).optional(),
});
