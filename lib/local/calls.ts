import type { Json, JsonObject } from '../model/json.js';
import type { AccountRequest } from './account-types.js';
import { AwsError, ConnectionReset } from './errors.js';
import { Activity, type Scope } from './scope.js';

export interface Caller {
  /** `client` is anything that came through the endpoint, such as the CLI. `queue` is Lambda's own, for what a function has enqueued. */
  kind: 'function' | 'stateMachine' | 'schedule' | 'rule' | 'client' | 'queue';
  /** The resource's own name, such as the function's. */
  name: string;
  logicalId?: string;
  /** The logical id of the role that the template gives it. A rule has none. */
  role?: string;
  invocationId?: string;
  executionArn?: string;
}

export type Service = 'dynamodb' | 'states' | 'secretsmanager' | 'sns';

export interface AwsRequest {
  kind: 'aws';
  service: Service;
  action: string;
  /** As on the wire, so DynamoDB values look like `{S: 'text'}`. */
  input: JsonObject;
}

export type CallDetails =
  /** `forward` gives the reply's body, or throws `AwsError`. */
  | AwsRequest
  /** A function's request for a resource of the user's or, if `isOwn`, for Relatch's cluster. `forward` gives the `Response`. */
  | ({ kind: 'account'; isOwn?: true } & AccountRequest)
  /** A handler's `fetch`. `forward` gives the `Response`. */
  | { kind: 'fetch'; method: string; url: string }
  /** Each `forward` runs the function once and gives `{payload, failed}`. */
  | { kind: 'invoke'; functionName: string; functionArn: string; payload: Json }
  /** A function's asynchronous `Invoke`. Each `forward` puts it in Lambda's queue once, from where it comes as an `invoke`. */
  | { kind: 'enqueue'; functionName: string; functionArn: string; payload: Json }
  /** An event on its way to one rule's target. Each `forward` delivers it once. Only an execution's has `status`. */
  | { kind: 'event'; status?: Json; executionArn?: Json; event: JsonObject }
  /** Each `forward` delivers the tick once. */
  | { kind: 'tick'; schedule: string; target: string; scheduledTime: string };

export type Call = CallDetails & {
  caller: Caller;
  /** If the caller is a function: the event that it is handling. */
  invokedWith?: Json;
  /** Ends the calling invocation as a crash would. It never sees a reply. Throws if the caller is no function. */
  kill(): void;
  /** Waits on the engine's clock. The caller may time out meanwhile; a later `forward` still arrives. */
  sleep(ms: number): Promise<void>;
  /** Waits for a promise of the test's own, and lets a virtual clock move meanwhile. */
  park<T>(until: Promise<T>): Promise<T>;
};

/** Whatever it returns or throws is the caller's answer. It may call `forward` never, once or many times. */
export type Interceptor = (call: Call, forward: () => Promise<unknown>) => unknown;

/** Who makes a call, and how to crash it if it is an invocation. */
export interface Origin {
  caller: Caller;
  invokedWith?: Json;
  kill?: () => void;
}

/** The one place that every call between the engine's parts passes. */
export class Switchboard {
  constructor(
    private readonly scope: Scope,
    public interceptor: Interceptor | undefined,
    private readonly report: (error: unknown) => void,
  ) {}

  async place<T>(details: CallDetails, { caller, invokedWith, kill }: Origin, forward: () => Promise<T>): Promise<T> {
    if (!this.interceptor) return forward();
    const activity = new Activity(this.scope.clock);
    const call: Call = {
      ...details,
      caller,
      invokedWith,
      kill() {
        if (!kill) throw new Error(`Only a function's call can be killed, and this one is a ${caller.kind}'s.`);
        kill();
      },
      sleep: (ms) => activity.waitFor(this.scope.sleep(ms)),
      park: (until) => activity.waitFor(until),
    };
    const forwarded = new Set<unknown>();
    const watched = () =>
      activity.waitFor(forward()).catch((error) => {
        forwarded.add(error);
        throw error;
      });
    const forget = this.scope.defer(() => activity.end());
    try {
      return (await this.interceptor(call, watched)) as T;
    } catch (error) {
      if (forwarded.has(error) || error instanceof AwsError || error instanceof ConnectionReset) throw error;
      // The caller would retry and so hide a test's failed assertion.
      this.report(error);
      throw new ConnectionReset();
    } finally {
      forget();
      activity.end();
    }
  }
}
