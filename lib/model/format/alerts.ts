import * as z from 'zod';

// Alerts as they are published and stored. A field may be added, but never renamed or removed.

export const ALERT_EVENTS = ['run_failed', 'task_failed', 'retry', 'late', 'recovered', 'events_held'] as const;
export type AlertEvent = (typeof ALERT_EVENTS)[number];
/** What a dag alerts on unless it says. */
export const USUAL_ALERTS: readonly AlertEvent[] = ['run_failed'];

export const DESTINATION_KINDS = ['slack', 'pagerduty'] as const;
export const destinationSchema = z.object({ kind: z.enum(DESTINATION_KINDS), credentials: z.string() });
/** A place other than the topic that alerts go to. */
export type Destination = z.output<typeof destinationSchema>;

const error = z.object({ name: z.string(), message: z.string() }).nullable();
const backfillKey = z.object({ dag: z.string(), id: z.string() });

/** The JSON on the topic. */
export const alertSchema = z.object({
  version: z.literal(1),
  id: z.string(),
  event: z.enum(ALERT_EVENTS),
  name: z.string(),
  dag: z.string(),
  runId: z.string(),
  logicalDate: z.string(),
  /** The key with which the run was started, if any. */
  key: z.string().optional(),
  /** The run's. It is null for a tick or an event that has no run. */
  state: z.string().nullable(),
  error,
  failedTasks: z.number(),
  /** The first few of those that the alert is about. */
  tasks: z.array(z.object({ task: z.string(), jobId: z.string().nullable(), url: z.string().nullable(), error })),
  execution: z.string().nullable(),
  continueWith: z.string(),
  /** With `web`: the first of `tasks` on the hosted page, or else the run. */
  link: z.string().optional(),
  /** For `retry`: which retry comes next, and when. */
  retry: z.object({ number: z.number(), of: z.number(), at: z.string() }).optional(),
  /** For `late`: when the run should have ended. */
  dueAt: z.string().optional(),
  /** The backfill that the run is a date of, or whose run triggered it. */
  backfill: backfillKey.optional(),
});
export type Alert = z.output<typeof alertSchema>;

/** An alert that the topic has yet to get. `message` is an `Alert` as JSON. */
export const topicAlertSchema = z.object({ id: z.string(), at: z.number(), subject: z.string(), message: z.string() });
export type TopicAlert = z.output<typeof topicAlertSchema>;

/** An alert that one destination has yet to get. One that is `heldFor` a backfill is told only in a summary. */
export const queuedAlertSchema = z.object({
  to: destinationSchema,
  at: z.number(),
  heldFor: backfillKey.optional(),
  alert: alertSchema,
});
export type QueuedAlert = z.output<typeof queuedAlertSchema>;

/** The summaries that a destination has had of one backfill. `isFinal` says that the latest told of its end, and
 * `mayBeMended` that it left an alert open in PagerDuty, which a later backfill can resolve. */
const summariesSchema = z.object({
  ...backfillKey.shape,
  count: z.number(),
  at: z.number(),
  isFinal: z.boolean(),
  mayBeMended: z.boolean().optional(),
  /** The dates whose success would resolve it too, if they are few. */
  failedDates: z.array(z.string()).optional(),
});
export type Summaries = z.output<typeof summariesSchema>;

/** How delivery to a destination stands. */
export const deliverySchema = z.object({
  /** Nobody else posts before then: one invocation is at work, or the destination has asked for a pause. */
  busyUntil: z.number(),
  /** Why the latest try failed. */
  error: error.optional(),
  summaries: z.array(summariesSchema),
});
export type Delivery = z.output<typeof deliverySchema>;
