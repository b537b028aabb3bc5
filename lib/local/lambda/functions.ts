import { errorInfo } from '../../model/errors.js';
import { type Json, type JsonObject, jsonBytes } from '../../model/json.js';
import { MINUTE } from '../../model/time/time.js';
import type { Caller, Origin } from '../calls.js';
import type { Context } from '../context.js';
import { AwsError } from '../errors.js';
import type { BusEvent } from '../events/pattern.js';
import type { OwnCode } from '../launches/own-code.js';
import { count } from '../records.js';
import type { FunctionSpec } from '../template/specs.js';
import { Container, type InvokeResult, SYNC_PAYLOAD_BYTES, type Uplink } from './container.js';
import { Pool } from './pool.js';

const ASYNC_PAYLOAD_BYTES = 1024 * 1024;

function checkSize(event: Json, limit: number): void {
  if (jsonBytes(event) <= limit) return;
  throw new AwsError('RequestTooLargeException', `Request must be smaller than ${limit} bytes`, { status: 413 });
}

function successOf(bus: string, arn: string, requestPayload: Json): BusEvent {
  const detail = { requestContext: { functionArn: `${arn}:$LATEST`, condition: 'Success' }, requestPayload };
  return { bus, source: 'lambda', detailType: 'Lambda Function Invocation Result - Success', detail };
}

/** Lambda. */
export class Functions {
  /** The events of asynchronous invocations, while a try at them runs. */
  readonly eventsUnderWay = new Set<Json>();
  readonly underWay = new Set<{ name: string }>();
  #deployed: { spec: FunctionSpec; pool: Pool }[] = [];
  readonly #everDeployed = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly eagerContainers: number,
    private readonly putEvent: (event: BusEvent) => void,
    private readonly ownCode: OwnCode,
  ) {}

  /** Invocations under way finish on the old code. */
  deploy(specs: FunctionSpec[], uplink: Uplink): void {
    const { context } = this;
    for (const { name, arn } of specs) this.#everDeployed.add(name).add(arn);
    this.#deployed = specs.map((spec) => ({
      spec,
      pool: new Pool(context.scope, this.eagerContainers, () => new Container(context, spec, uplink)),
    }));
  }

  async invoke(nameOrArn: string, payload: Json, origin: Origin): Promise<InvokeResult> {
    const { name, arn } = this.#find(nameOrArn).spec;
    checkSize(payload, SYNC_PAYLOAD_BYTES);
    const call = { kind: 'invoke', functionName: name, functionArn: arn, payload } as const;
    return this.context.switchboard.place(call, origin, async () => {
      count(this.context.counters.invocations, name);
      const invocation = { name };
      const { pool } = this.#find(name);
      this.underWay.add(invocation);
      return pool.invoke(payload).finally(() => this.underWay.delete(invocation));
    });
  }

  /** An asynchronous invocation: it is accepted at once, and Lambda itself retries it. */
  async enqueue(nameOrArn: string, payload: Json, origin: Origin): Promise<void> {
    const { spec } = this.#find(nameOrArn);
    checkSize(payload, ASYNC_PAYLOAD_BYTES);
    const accept = async (caller: Caller) => {
      if (!this.ownCode.takeInvocation(spec, payload)) this.#work(spec, payload, { caller }).catch(this.context.report);
    };
    if (origin.caller.kind !== 'function') return accept(origin.caller);
    const call = { kind: 'enqueue', functionName: spec.name, functionArn: spec.arn, payload } as const;
    return this.context.switchboard.place(call, origin, () => accept({ kind: 'queue', name: spec.name }));
  }

  async #work({ name, arn, onFailure, successBus }: FunctionSpec, body: Json, origin: Origin): Promise<void> {
    const { scope } = this.context;
    const expiry = scope.clock.now() + onFailure.maxAgeSeconds * 1000;
    for (let attempt = 1; ; attempt++) {
      this.eventsUnderWay.add(body);
      const error = await this.invoke(name, body, origin).then(
        // An interceptor that drops the invocation gives no result.
        (result?: InvokeResult) => (result?.failed ? String((result.payload as JsonObject).errorType) : undefined),
        (refusal) => errorInfo(refusal).name,
      );
      this.eventsUnderWay.delete(body);
      if (error === undefined) return successBus ? this.putEvent(successOf(successBus, arn, body)) : undefined;
      const pause = attempt * MINUTE;
      if (attempt > onFailure.retries || scope.clock.now() + pause > expiry) {
        if (onFailure.queueArn) this.context.deadLetter({ queueArn: onFailure.queueArn, source: name, body, error });
        return;
      }
      await scope.sleep(pause);
    }
  }

  /** Also one that a deployment has removed: a call to it is answered "not found", and not taken for the user's account. */
  has(nameOrArn: string): boolean {
    return this.#everDeployed.has(nameOrArn);
  }

  #find(nameOrArn: string) {
    const found = this.#deployed.find(({ spec }) => spec.name === nameOrArn || spec.arn === nameOrArn);
    if (found) return found;
    throw new AwsError('ResourceNotFoundException', `Function not found: ${nameOrArn}`, { status: 404 });
  }
}
