import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { describeIssues } from '../../model/parsing.js';
import { MINUTE } from '../../model/time/time.js';
import { type Answer, type Incoming, type Route, StandIn, type StandInOptions } from '../kit/stand-in.js';

const common = { routing_key: z.string().length(32), dedup_key: z.string().max(255) };
const triggerSchema = z.object({
  ...common,
  event_action: z.literal('trigger'),
  payload: z.object({
    summary: z.string().min(1).max(1024),
    source: z.string().min(1),
    severity: z.enum(['critical', 'error', 'warning', 'info']),
    custom_details: z.record(z.string(), z.unknown()).optional(),
  }),
  links: z.array(z.object({ href: z.string(), text: z.string().optional() })).default([]),
});
const eventSchema = z.discriminatedUnion('event_action', [
  triggerSchema,
  z.object({ ...common, event_action: z.literal('resolve') }),
]);

export interface PagerDutyAlert {
  key: string;
  state: 'triggered' | 'resolved';
  /** The event that opened it, and those that joined it. */
  triggers: (z.output<typeof triggerSchema> & { at: number })[];
}

const EVENTS_PER_MINUTE = 120;

/** One Events API v2 integration. Faults go by the operation `post`. */
export class PagerDutyStandIn extends StandIn {
  /** Oldest first. */
  readonly alerts: PagerDutyAlert[] = [];
  readonly #routingKey = randomUUID().replaceAll('-', '');
  readonly #acceptedAt: number[] = [];

  static start(options: Pick<StandInOptions, 'now' | 'port'> = {}): Promise<PagerDutyStandIn> {
    return new PagerDutyStandIn(options).listen();
  }

  get credentials() {
    return { routingKey: this.#routingKey, url: this.url };
  }

  protected route({ method, path, body }: Incoming): Route | undefined {
    if (method !== 'POST' || path !== '/v2/enqueue') return undefined;
    return { operation: 'post', handle: () => this.#enqueue(body) };
  }

  #enqueue(body: unknown): Answer {
    const parsed = eventSchema.safeParse(body);
    if (!parsed.success) return invalid(describeIssues(parsed.error));
    const event = parsed.data;
    if (event.routing_key !== this.#routingKey) return invalid(`Invalid routing key ${event.routing_key}`);
    const at = this.now();
    if (at - (this.#acceptedAt.at(-EVENTS_PER_MINUTE) ?? Number.NEGATIVE_INFINITY) < MINUTE) return { status: 429 };
    this.#acceptedAt.push(at);

    const open = this.alerts.find(({ key, state }) => key === event.dedup_key && state === 'triggered');
    if (event.event_action === 'resolve') {
      if (open) open.state = 'resolved';
    } else if (open) open.triggers.push({ ...event, at });
    else this.alerts.push({ key: event.dedup_key, state: 'triggered', triggers: [{ ...event, at }] });
    return { status: 202, body: { status: 'success', message: 'Event processed', dedup_key: event.dedup_key } };
  }
}

function invalid(why: string): Answer {
  return { status: 400, body: { status: 'invalid event', message: 'Event object is invalid', errors: [why] } };
}
