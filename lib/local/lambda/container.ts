import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { errorInfo } from '../../model/errors.js';
import { entryRunSchema } from '../../model/format/launch.js';
import type { Json } from '../../model/json.js';
import type { Origin } from '../calls.js';
import { type Cancel, LONGEST_TIMEOUT_MS, realClock } from '../clock.js';
import type { Context } from '../context.js';
import { AwsError, ConnectionReset } from '../errors.js';
import { Activity, type Scope } from '../scope.js';
import type { FunctionSpec } from '../template/specs.js';
import type { Wire } from '../wire-messages.js';
import { environmentOf } from './environment.js';
import { createSandbox, type Host } from './sandbox.js';
import { vendorFetch } from './vendor-fetch.js';

export interface InvokeResult {
  /** The handler's result or, if it failed, `{errorType, errorMessage, trace}`. */
  payload: Json;
  failed: boolean;
}

/** How a function reaches AWS. */
export interface Uplink {
  endpoint: string;
  wire: Wire;
}

interface Invocation {
  id: string;
  scope: Scope;
  activity: Activity;
  origin: Origin;
  crash(errorType: string, message: string): void;
}

type Handler = (event: Json, context: object) => unknown;

export const SYNC_PAYLOAD_BYTES = 6 * 1024 * 1024;

const failure = (errorType: string, errorMessage: string, trace: string[] = []): InvokeResult => ({
  payload: { errorType, errorMessage, trace },
  failed: true,
});

function thrown(error: unknown): InvokeResult {
  const { name, message } = errorInfo(error);
  return failure(name, message, error instanceof Error ? error.stack?.split('\n') : []);
}

/** The SDK gives the other members of an error's body, such as `CancellationReasons`, as properties. */
function rethrowWithFields(error: unknown): never {
  throw error instanceof AwsError ? Object.assign(error, error.fields) : error;
}

/** One copy of a function's code. As on Lambda, it serves one invocation at a time and is not reused after a crash. */
export class Container {
  dead = false;
  #handler: Handler | undefined;
  #current: Invocation | undefined;

  constructor(
    private readonly context: Context,
    private readonly spec: FunctionSpec,
    private readonly uplink: Uplink,
  ) {}

  invoke(event: Json): Promise<InvokeResult> {
    const { spec } = this;
    const id = randomUUID();
    const scope = this.context.scope.child();
    const activity = new Activity(scope.clock);
    scope.defer(() => {
      this.#current = undefined;
      activity.end();
    });
    return new Promise((resolve) => {
      const finish = (result: InvokeResult) => {
        if (scope.closed) return;
        if (result.failed) this.#write(`Invoke Error ${JSON.stringify(result.payload)}\n`);
        scope.close();
        resolve(result);
      };
      const crash = (errorType: string, message: string) => {
        if (scope.closed) return;
        this.dead = true;
        finish(failure(errorType, `RequestId: ${id} Error: ${message}`));
      };
      const kill = () => crash('Runtime.ExitError', 'Runtime exited with error: signal: killed');
      if (scope.closed) return;
      const origin = { caller: { ...spec.caller, invocationId: id }, invokedWith: event, kill };
      this.#current = { id, scope, activity, crash, origin };
      const timeoutMs = spec.timeoutSeconds * 1000;
      const deadline = scope.clock.now() + timeoutMs;
      scope.after(timeoutMs, () => crash('Sandbox.Timedout', `Task timed out after ${spec.timeoutSeconds}.00 seconds`));
      const lambdaContext = {
        awsRequestId: id,
        functionName: spec.name,
        functionVersion: '$LATEST',
        invokedFunctionArn: spec.arn,
        memoryLimitInMB: String(spec.memoryMb),
        getRemainingTimeInMillis: () => Math.max(0, deadline - scope.clock.now()),
      };
      this.#run(event, lambdaContext).then(finish, (error) => finish(thrown(error)));
    });
  }

  async #run(event: Json, lambdaContext: object): Promise<InvokeResult> {
    this.#handler ??= this.#load();
    const text = JSON.stringify(await this.#handler(JSON.parse(JSON.stringify(event)), lambdaContext)) ?? 'null';
    if (Buffer.byteLength(text) <= SYNC_PAYLOAD_BYTES) return { payload: JSON.parse(text), failed: false };
    return failure('Function.ResponseSizeTooLarge', 'Response payload size exceeded maximum allowed payload size.');
  }

  #load(): Handler {
    const [file, name = ''] = this.spec.handler.split('.');
    const entry = join(this.spec.codeDir, `${file}.js`);
    const handler = (createSandbox(this.#host(), entry)(entry) as Record<string, unknown>)[name];
    if (typeof handler === 'function') return handler as Handler;
    throw Object.assign(new Error(`${this.spec.handler} is not exported`), { name: 'Runtime.HandlerNotFound' });
  }

  #host(): Host {
    const { context, uplink } = this;
    return {
      env: environmentOf(this.spec, context, uplink.endpoint),
      endpoint: uplink.endpoint,
      now: () => context.scope.clock.now(),
      random: context.random,
      timer: (ms, fire, awaited) => this.#timer(ms, fire, awaited),
      callAws: (request) => this.#call(({ origin }) => uplink.wire(request, origin)),
      // The SDK's timeouts and resends have work only where an interceptor delays or breaks a call.
      shortcut: (call) =>
        context.switchboard.interceptor
          ? undefined
          : this.#call(({ origin }) => context.callAws({ kind: 'aws', ...call }, origin).catch(rethrowWithFields)),
      fetch: (input, init) => this.#call((invocation) => vendorFetch(context, invocation, input, init)),
      assertRunning: () => {
        if (!this.#current) throw new ConnectionReset();
      },
      atEnd: (cleanup) => (this.#current ? this.#current.scope.defer(cleanup) : cleanup()),
      isDead: () => this.dead || context.scope.closed,
      write: (text) => this.#write(text),
      exit: (reason) => this.#current?.crash('Runtime.ExitError', `Runtime exited with error: ${reason}`),
    };
  }

  /** A dead container's code cannot be stopped, but it is left waiting for ever at its next call or timer. */
  #call<T>(send: (invocation: Invocation) => Promise<T>): Promise<T> {
    const invocation = this.#current;
    return new Promise((resolve, reject) => {
      if (!invocation) return this.dead || this.context.scope.closed ? undefined : reject(new ConnectionReset());
      invocation.activity.waitFor(send(invocation)).then(
        (value) => this.dead || resolve(value),
        (error) => this.dead || reject(error),
      );
    });
  }

  /**
   * Fires by the engine's clock or by real time, whichever is first. So a back-off costs a simulation no real time,
   * and a test that awaits an invocation without moving its virtual clock does not hang.
   */
  #timer(ms: number, fire: () => void, awaited: boolean): Cancel {
    const invocation = this.#current;
    if (!invocation) return () => {};
    const life = invocation.scope.child();
    const ring = () => {
      life.close();
      try {
        fire();
      } catch (error) {
        invocation.crash('Runtime.ExitError', `Uncaught exception: ${errorInfo(error).message}`);
      }
    };
    if (life.clock !== realClock && !life.clock.ignoresRealTime) {
      const real = setTimeout(ring, Math.min(ms, LONGEST_TIMEOUT_MS));
      life.defer(() => clearTimeout(real));
    }
    life.after(ms, ring);
    if (awaited) life.defer(invocation.activity.pause());
    return () => life.close();
  }

  #write(text: string): void {
    if (!this.#current) return;
    this.context.counters.logBytes += Buffer.byteLength(text);
    const { id: invocationId, origin } = this.#current;
    const ofTask = this.spec.isRunner ? entryRunSchema.safeParse(origin.invokedWith).data?.for.task : undefined;
    this.context.log({ source: this.spec.name, invocationId, ...(ofTask && { ofTask }), line: text.trimEnd() });
  }
}
