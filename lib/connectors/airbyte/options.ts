import * as z from 'zod';
import { strictKeys } from '../../model/parsing.js';
import { hasTemplate } from '../../model/template/syntax.js';

export interface AirbyteSyncOptions {
  /** The connection's UUID, or the address of its page. */
  connectionId: string;
  /**
   * What to do when someone else's job is running on the connection: `wait` for it to end and then sync, `attach` to
   * it and take its outcome, or `fail`. Only a sync is attached to; a reset or refresh is waited for.
   * @default 'wait'
   */
  ifRunning?: 'wait' | 'attach' | 'fail';
  /**
   * Count a sync that moved fewer rows as failed.
   * @default no check
   */
  minRows?: number;
}

export const CONNECTION_ID_HELP = "give the connection's UUID, which follows /connections/ in the address of its page";

export function isConnectionId(text: string): boolean {
  return z.guid().safeParse(text).success;
}

const connectionId = z
  .string(CONNECTION_ID_HELP)
  .trim()
  .transform((text) => (hasTemplate(text) ? text : (/\/connections\/([^/?#]+)/.exec(text)?.[1] ?? text).toLowerCase()))
  .refine((text) => hasTemplate(text) || isConnectionId(text), CONNECTION_ID_HELP);

export const optionsSchema: z.ZodType<AirbyteSyncOptions, AirbyteSyncOptions> = strictKeys({
  connectionId,
  ifRunning: z.enum(['wait', 'attach', 'fail']).optional(),
  minRows: z.int().min(0).optional(),
});
