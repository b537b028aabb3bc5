import { type Answer, type JobPlan, type RawReply, type RawRequest, StandIn } from './stand-in.js';

export const ACCOUNT = '123456789012';

/** An AWS service on loopback. Point an SDK client at `url`, or give the stand-in to `runDag` in `aws`. */
export abstract class AwsStandIn<Request = unknown, Plan extends JobPlan = JobPlan> extends StandIn<Request, Plan> {
  /** The service's name in IAM, such as `ecs`. It gets the requests that are signed for that. */
  abstract readonly service: string;

  /** Empty, because a task calls AWS with the function's own role. */
  get credentials(): Record<string, string> {
    return {};
  }

  /** `exchange` for a caller with a clock of its own, on which `pause` waits if the reply is not due yet. */
  exchangeOn(request: RawRequest, _pause: () => Promise<void>): Promise<RawReply | undefined> {
    return this.exchange(request);
  }
}

/** A refusal as the SDK reads it, in the JSON and REST protocols alike. */
export function awsError(type: string, message: string, status = 400, fields: object = {}): Answer {
  return { status, body: { __type: type, message, ...fields }, headers: { 'x-amzn-errortype': type } };
}

/** A time as the JSON protocol writes it. */
export function epochSeconds(time: number | undefined): number | undefined {
  return time === undefined ? undefined : time / 1000;
}
