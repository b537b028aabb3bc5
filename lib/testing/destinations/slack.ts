import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { SECOND } from '../../model/time/time.js';
import { type Answer, type Incoming, type Route, StandIn, type StandInOptions } from '../kit/stand-in.js';

const blockText = z.object({
  type: z.enum(['plain_text', 'mrkdwn']),
  text: z.string().min(1).max(3000),
  verbatim: z.boolean().optional(),
});
const messageSchema = z.object({
  text: z.string().min(1),
  blocks: z
    .array(z.object({ type: z.literal('section'), text: blockText }))
    .max(50)
    .default([]),
});

export type SlackMessage = z.output<typeof messageSchema> & { at: number };

/** Slack allows a message a second, with short bursts whose size it does not state. */
const BURST = 3;

/** One incoming webhook. Faults go by the operation `post`. */
export class SlackStandIn extends StandIn {
  /** What the channel shows, oldest first. */
  readonly messages: SlackMessage[] = [];
  #path = newPath();

  static start(options: Pick<StandInOptions, 'now' | 'port'> = {}): Promise<SlackStandIn> {
    return new SlackStandIn(options).listen();
  }

  get credentials() {
    return { url: this.url + this.#path };
  }

  /** Ends the webhook. `credentials` is then a new one for the same channel. */
  revoke(): void {
    this.#path = newPath();
  }

  protected route({ method, path, body }: Incoming): Route | undefined {
    return method === 'POST' ? { operation: 'post', handle: () => this.#post(path, body) } : undefined;
  }

  #post(path: string, body: unknown): Answer {
    if (path !== this.#path) return { status: 404, body: 'no_service' };
    const message = messageSchema.safeParse(body).data;
    if (!message) return { status: 400, body: 'invalid_payload' };
    const at = this.now();
    if (at - (this.messages.at(-BURST)?.at ?? Number.NEGATIVE_INFINITY) < BURST * SECOND) {
      return { status: 429, body: 'rate_limited', headers: { 'retry-after': '1' } };
    }
    this.messages.push({ ...message, at });
    return { status: 200, body: 'ok' };
  }
}

function newPath(): string {
  return `/services/T000/B000/${randomUUID().replaceAll('-', '')}`;
}
