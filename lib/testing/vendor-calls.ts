import * as z from 'zod';
import type { Clock } from '../local/clock.js';
import { AwsError, type Call, ConnectionReset, type Engine, type Interceptor } from '../local/engine.js';
import { functionName } from '../model/format/api.js';
import { SECOND } from '../model/time/time.js';
import type { AwsStandIn } from './kit/aws.js';
import type { StepFunctionsStandIn } from './step-functions/stand-in.js';

/** A connector's request on its way to the vendor, whether by `fetch` or through the AWS SDK. */
export interface VendorCall extends Pick<Call, 'kill' | 'sleep'> {
  method: string;
  url: URL;
  send(): Promise<Response>;
}

export interface VendorRouting {
  clock: Clock;
  /** Answers `stepFunction` tasks in place of the engine. */
  stepFunctions?: StepFunctionsStandIn;
  /** Answer the other requests for the user's own AWS resources, each for its service. */
  aws?: readonly AwsStandIn[];
  /** Whatever it returns or throws is what the connector gets. */
  disturb?(call: VendorCall): Promise<Response>;
}

const errorSchema = z.object({ __type: z.string().default('UnknownError'), message: z.string().default('') });

export function isFromJobFunction(engine: Engine, { caller }: Call): boolean {
  return caller.kind === 'function' && caller.name === functionName(engine.name, 'job');
}

/** Picks the connectors' requests out of the engine's calls. */
export function vendorCalls(engine: Engine, routing: VendorRouting): Interceptor {
  const { clock, stepFunctions, aws = [], disturb = (call) => call.send() } = routing;
  return async (call, forward) => {
    const { kill, sleep } = call;
    if (call.kind === 'fetch') {
      return disturb({ kill, sleep, method: call.method, url: new URL(call.url), send: forward as VendorCall['send'] });
    }
    const standIn = call.kind === 'account' && !call.isOwn && aws.find(({ service }) => service === call.service);
    if (standIn) {
      // The operation is in the URL, so that whoever disturbs calls can tell a submit from the others.
      const url = new URL(call.path === '/' ? call.action : call.path, standIn.url);
      const reply = disturb({ kill, sleep, method: call.method, url, send: () => askStandIn(standIn, call, clock) });
      return reply.catch(() => Promise.reject(new ConnectionReset()));
    }
    // Relatch's own use of Step Functions is all in its other functions.
    if (!stepFunctions || call.kind !== 'aws' || call.service !== 'states' || !isFromJobFunction(engine, call)) {
      return forward();
    }
    const url = new URL(call.action, stepFunctions.url);
    const headers = { 'x-amz-target': `AWSStepFunctions.${call.action}` };
    const send = () => {
      const release = clock.holdForReply();
      return call.park(fetch(url, { method: 'POST', headers, body: JSON.stringify(call.input) })).finally(release);
    };
    return awsAnswer(disturb({ kill, sleep, method: 'POST', url, send }));
  };
}

export async function askStandIn(
  standIn: AwsStandIn,
  call: Call & { kind: 'account' },
  clock: Clock,
): Promise<Response> {
  const release = clock.holdForReply();
  const pause = () => {
    release();
    return call.sleep(SECOND);
  };
  const reply = await call.park(standIn.exchangeOn({ ...call, url: call.path }, pause)).finally(release);
  if (!reply) throw new ConnectionReset();
  return new Response(reply.body, reply);
}

/** What the engine answers an AWS call with, when this is the reply to it. */
export async function awsAnswer(reply: Promise<Response>): Promise<unknown> {
  const { status, body } = await reply
    .then(async (response) => ({ status: response.status, body: await response.json() }))
    .catch(() => {
      throw new ConnectionReset();
    });
  if (status === 200) return body;
  const { __type, message } = errorSchema.parse(body);
  throw new AwsError(__type, message, { status });
}
