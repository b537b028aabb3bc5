import { randomUUID } from 'node:crypto';
import type { Json } from '../../model/json.js';
import { formatInstant } from '../../model/time/time.js';
import type { Context } from '../context.js';
import type { Functions } from '../lambda/functions.js';
import type { Scope } from '../scope.js';
import type { ScheduleSpec } from '../template/specs.js';
import { deliver, inBackground } from './delivery.js';
import { parseScheduleExpression } from './schedule-expression.js';

const targetName = (schedule: ScheduleSpec): string => schedule.Target.Arn.split(':').at(-1) ?? '';

/** EventBridge Scheduler. */
export class Scheduler {
  /** Keyed by the whole spec, so that a deployment leaves an unchanged schedule's rhythm alone. */
  readonly #armed = new Map<string, Scope>();

  constructor(
    private readonly context: Context,
    private readonly functions: Functions,
    private readonly fires: (schedule: { name: string; target: string }) => boolean,
  ) {}

  deploy(schedules: ScheduleSpec[]): void {
    const wanted = new Map(
      schedules
        .filter((each) => each.State === 'ENABLED' && this.fires({ name: each.name, target: targetName(each) }))
        .map((each) => [JSON.stringify(each), each]),
    );
    for (const [key, scope] of this.#armed) {
      if (wanted.has(key)) continue;
      scope.close();
      this.#armed.delete(key);
    }
    for (const [key, schedule] of wanted) if (!this.#armed.has(key)) this.#armed.set(key, this.#arm(schedule));
  }

  #arm(schedule: ScheduleSpec): Scope {
    const scope = this.context.scope.child();
    const now = scope.clock.now();
    const start = schedule.StartDate ? Date.parse(schedule.StartDate) : now;
    const end = schedule.EndDate ? Date.parse(schedule.EndDate) : Number.POSITIVE_INFINITY;
    const next = parseScheduleExpression(schedule.ScheduleExpression, schedule.ScheduleExpressionTimezone, start);
    const waitFor = (tick: number | undefined): void => {
      if (tick === undefined || tick > end) return;
      scope.after(tick - scope.clock.now(), () => {
        // From now rather than from the tick: a laptop that slept does not replay what it missed.
        waitFor(next(scope.clock.now()));
        this.#tick(schedule, formatInstant(tick));
      });
    };
    waitFor(next(Math.max(start, now) - 1));
    return scope;
  }

  #tick(schedule: ScheduleSpec, scheduledTime: string): void {
    const { context, functions } = this;
    const { Arn, Input } = schedule.Target;
    context.counters.ticks++;
    const body = (attempt: number) =>
      Input.replaceAll('<aws.scheduler.scheduled-time>', scheduledTime)
        .replaceAll('<aws.scheduler.schedule-arn>', schedule.arn)
        .replaceAll('<aws.scheduler.attempt-number>', String(attempt))
        .replaceAll('<aws.scheduler.execution-id>', randomUUID());
    const send = (input: Json) =>
      Arn.startsWith('arn:aws:lambda:')
        ? functions.enqueue(Arn, JSON.parse(String(input)), schedule)
        : context.callAws(
            { kind: 'aws', service: 'states', action: 'StartExecution', input: { stateMachineArn: Arn, input } },
            schedule,
          );
    const tick = { kind: 'tick', schedule: schedule.name, target: targetName(schedule), scheduledTime } as const;
    const forward = () => deliver(context, schedule.name, schedule.Target, body, send);
    inBackground(context.switchboard.place(tick, schedule, forward));
  }
}
