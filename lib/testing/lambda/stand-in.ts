import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { AwsStandIn, awsError } from '../kit/aws.js';
import type { Answer, Incoming, JobPlan, RawReply, RawRequest, Route, StandInOptions } from '../kit/stand-in.js';

export interface LambdaRequest {
  /** As it was given: a name or an ARN. */
  function: string;
  event: unknown;
}

export interface LambdaPlan extends JobPlan {
  /**
   * What a call that succeeds returns.
   * @default null
   */
  reply?: unknown;
  /**
   * Lambda's account of a call that fails.
   * @default an `Error` in a stand-in's own words
   */
  error?: { errorType?: string; errorMessage: string; stackTrace?: string[] };
}

export interface LambdaStandInOptions extends StandInOptions<LambdaRequest, LambdaPlan> {
  /**
   * The names of the functions.
   * @default every name is one
   */
  functions?: string[];
}

const INVOKE = /^\/2015-03-31\/functions\/([^/]+)\/invocations$/;
const REQUEST_ID = 'x-amzn-requestid';

/** Lambda's `Invoke`. A call is a job, and is answered when that has ended. Its operations are `submit` and `check`. */
export class LambdaStandIn extends AwsStandIn<LambdaRequest, LambdaPlan> {
  static start(options: LambdaStandInOptions = {}): Promise<LambdaStandIn> {
    return new LambdaStandIn(options).listen();
  }

  readonly service = 'lambda';
  #isClosed = false;

  private constructor(private readonly options: LambdaStandInOptions) {
    super(options);
  }

  override exchange(request: RawRequest): Promise<RawReply | undefined> {
    return this.exchangeOn(request, () => pause(20));
  }

  override async exchangeOn(request: RawRequest, wait: () => Promise<void>): Promise<RawReply | undefined> {
    const reply = await super.exchange(request);
    const id = reply?.status === 200 ? reply.headers[REQUEST_ID] : undefined;
    if (!reply || id === undefined) return reply;
    const job = this.job(id);
    while (job.state === 'running') {
      if (this.#isClosed) return undefined;
      await wait();
    }
    const { reply: result = null, error = { errorType: 'Error', errorMessage: 'The stand-in was told to fail it.' } } =
      job.plan;
    if (job.state === 'succeeded') return { ...reply, body: JSON.stringify(result) };
    return {
      ...reply,
      headers: { ...reply.headers, 'x-amz-function-error': 'Unhandled' },
      body: JSON.stringify(error),
    };
  }

  override close(): Promise<void> {
    this.#isClosed = true;
    return super.close();
  }

  protected route({ path, headers, body }: Incoming): Route | undefined {
    const [, given] = INVOKE.exec(path) ?? [];
    if (given === undefined) return undefined;
    const called = decodeURIComponent(given);
    const type = headers['x-amz-invocation-type'];
    const handle = (): Answer => {
      const [name = ''] = called.replace(/^.*:function:/, '').split(':');
      if (this.options.functions?.includes(name) === false) {
        return awsError('ResourceNotFoundException', `Function not found: ${called}`, 404);
      }
      if (type === 'DryRun') return { status: 204, headers: { [REQUEST_ID]: randomUUID() } };
      const { id } = this.startJob(randomUUID(), { function: called, event: body });
      return { status: type === 'Event' ? 202 : 200, headers: { [REQUEST_ID]: id } };
    };
    return { operation: type === 'DryRun' ? 'check' : 'submit', handle };
  }
}
