import { randomUUID } from 'node:crypto';
import { errorInfo } from '../model/errors.js';
import { type Json, type JsonObject, own } from '../model/json.js';
import { callAccount, isFromUserCode, readSigned, wireReply } from './account.js';
import type { AccountRequest } from './account-types.js';
import type { Origin, Service } from './calls.js';
import type { Context } from './context.js';
import { AwsError, ConnectionReset } from './errors.js';
import type { Functions } from './lambda/functions.js';
import type { OwnCode } from './launches/own-code.js';
import { parseJson } from './request.js';
import type { Wire, WireReply, WireRequest } from './wire-messages.js';

const JSON_SERVICES: Record<string, Service> = {
  DynamoDB_20120810: 'dynamodb',
  AWSStepFunctions: 'states',
  secretsmanager: 'secretsmanager',
};

const INVOKE_PATH = /^\/2015-03-31\/functions\/([^/]+)\/invocations$/;

function reply(status: number, type: string, body: string, headers: Record<string, string> = {}): WireReply {
  return { status, body, headers: { 'content-type': type, 'x-amzn-requestid': randomUUID(), ...headers } };
}

const json = (status: number, body: unknown, headers?: Record<string, string>): WireReply =>
  reply(status, 'application/x-amz-json-1.0', JSON.stringify(body ?? {}), headers);

export const jsonError = ({ status, name, message, fields }: AwsError): WireReply =>
  json(status, { __type: name, message, ...fields }, { 'x-amzn-errortype': name });

const escapeXml = (text: string): string => text.replace(/[<>&]/g, (mark) => `&#${mark.charCodeAt(0)};`);

const xmlFields = ({ name, message }: AwsError) =>
  `<Code>${escapeXml(name)}</Code><Message>${escapeXml(message)}</Message>`;

function xmlError(error: AwsError): WireReply {
  return reply(
    error.status,
    'text/xml',
    `<ErrorResponse><Error><Type>Sender</Type>${xmlFields(error)}</Error></ErrorResponse>`,
  );
}

/** `runsMachine` says whether the engine has the state machine of a machine's or an execution's ARN. */
export function createWire(
  context: Context,
  functions: Functions,
  ownCode: OwnCode,
  runsMachine: (arn: string) => boolean,
): Wire {
  const functionIn = (path: string) => (INVOKE_PATH.exec(path)?.[1] ?? '').replaceAll('%3A', ':');

  function isForAccount({ service, path, body }: AccountRequest): boolean {
    if (service === 'lambda') return !functions.has(functionIn(path));
    if (service !== 'states') return !['dynamodb', 'secretsmanager', 'sns'].includes(service);
    const { stateMachineArn, executionArn = stateMachineArn } = context.aws ? JSON.parse(body) : ({} as JsonObject);
    return typeof executionArn === 'string' && !runsMachine(executionArn);
  }

  async function answerJson({ headers, body }: WireRequest, origin: Origin): Promise<WireReply> {
    const [prefix = '', action = ''] = String(headers['x-amz-target']).split('.');
    const service = own(JSON_SERVICES, prefix);
    if (!service) throw new AwsError('UnknownOperationException', 'The local engine does not serve this request.');
    const input = parseJson<JsonObject | null>(body, 'SerializationException') ?? {};
    return json(200, await context.callAws({ kind: 'aws', service, action, input }, origin));
  }

  async function answerSns({ body }: WireRequest, origin: Origin): Promise<WireReply> {
    const { Action: action = '', Version: _, ...input } = Object.fromEntries(new URLSearchParams(body));
    await context.callAws({ kind: 'aws', service: 'sns', action, input }, origin);
    const result = `<PublishResult><MessageId>${randomUUID()}</MessageId></PublishResult>`;
    return reply(200, 'text/xml', `<PublishResponse>${result}</PublishResponse>`);
  }

  async function answerInvoke({ path, headers, body }: WireRequest, origin: Origin): Promise<WireReply> {
    const name = functionIn(path);
    const event = parseJson<Json>(body || '{}', 'InvalidRequestContentException');
    const type = headers['x-amz-invocation-type'] ?? 'RequestResponse';
    if (type === 'Event') {
      await functions.enqueue(name, event, origin);
      return reply(202, 'application/json', '');
    }
    if (type !== 'RequestResponse') {
      throw new AwsError('InvalidParameterValueException', `The local engine has no ${type} invocations.`);
    }
    const { payload, failed } = await functions.invoke(name, event, origin);
    const marks: Record<string, string> = failed ? { 'x-amz-function-error': 'Unhandled' } : {};
    return reply(200, 'application/json', JSON.stringify(payload), marks);
  }

  /** Past the interceptor as a request for the account is, since on AWS it is one. */
  async function answerOwnCode(signed: AccountRequest, origin: Origin): Promise<WireReply> {
    const answer = () => {
      try {
        return json(200, ownCode.answer(signed));
      } catch (error) {
        if (error instanceof AwsError) return jsonError(error);
        throw error;
      }
    };
    const forward = async () => {
      const reply = answer();
      return new Response(reply.body, reply);
    };
    return wireReply(await context.switchboard.place({ kind: 'account', isOwn: true, ...signed }, origin, forward));
  }

  /** Code in a process of its own. With `--aws` it calls the account itself, so nothing from a socket is passed on. */
  function answerUserProcess(signed: AccountRequest, origin: Origin): Promise<WireReply> {
    return callAccount({ ...context, aws: undefined }, signed, origin).catch((error: unknown) => {
      if (error instanceof ConnectionReset) throw error;
      const { name, message } = errorInfo(error);
      const refusal = new AwsError(name, message);
      const isForm = String(signed.headers['content-type']).startsWith('application/x-www-form-urlencoded');
      if (signed.service === 's3') return reply(400, 'text/xml', `<Error>${xmlFields(refusal)}</Error>`);
      return isForm ? xmlError(refusal) : jsonError(refusal);
    });
  }

  return async (request, origin) => {
    const [isUsers, isFunction] = [isFromUserCode(request), origin.caller.kind === 'function'];
    const signed = isUsers || isFunction ? readSigned(request) : undefined;
    if (signed && !isFunction) return answerUserProcess(signed, origin);
    if (signed && !isUsers && ownCode.serves(signed)) return answerOwnCode(signed, origin);
    if (signed && (isUsers || isForAccount(signed))) return callAccount(context, signed, origin);
    const isForm = String(request.headers['content-type']).startsWith('application/x-www-form-urlencoded');
    const refuse = isForm ? xmlError : jsonError;
    try {
      if (INVOKE_PATH.test(request.path)) return await answerInvoke(request, origin);
      return await (isForm ? answerSns : answerJson)(request, origin);
    } catch (error) {
      if (error instanceof ConnectionReset) throw error;
      if (error instanceof AwsError) return refuse(error);
      context.report(error);
      return refuse(new AwsError('InternalFailure', 'The local engine failed; its log says why.', { status: 500 }));
    }
  };
}
