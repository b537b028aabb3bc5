import { lasting } from '../connectors/connector-error.js';
import { own } from '../model/json.js';
import type { AccountRequest } from './account-types.js';
import type { Origin } from './calls.js';
import type { Context } from './context.js';
import { ConnectionReset } from './errors.js';
import type { WireReply, WireRequest } from './wire-messages.js';

// A function's requests to the user's own AWS resources, which the engine does not run.

const STAND_INS: Record<string, string> = {
  ecs: 'EcsStandIn',
  glue: 'GlueStandIn',
  lambda: 'LambdaStandIn',
  s3: 'S3StandIn',
  secretsmanager: 'SecretsManagerStandIn',
};

/** The access key of the user's own code. What it signs is meant for their account, whatever the service. */
export const USER_CODE_KEY = 'user-code';

export function isFromUserCode({ headers }: Pick<WireRequest, 'headers'>): boolean {
  return String(headers.authorization).includes(`Credential=${USER_CODE_KEY}/`);
}

const SIGNED = /Credential=[^/]*\/\d+\/([^/]+)\/([^/]+)\//;
const OF_THE_SIGNATURE = /^(authorization|host|content-length|x-amz-date|x-amz-security-token|x-amz-content-sha256)$/;

/** Undefined for a request that is not signed as an AWS SDK signs. */
export function readSigned({ method = 'POST', path, headers, body }: WireRequest): AccountRequest | undefined {
  const [, region, service] = SIGNED.exec(String(headers.authorization)) ?? [];
  if (!region || !service) return undefined;
  const kept = Object.entries(headers).flatMap(([name, value]) =>
    OF_THE_SIGNATURE.test(name) ? [] : [[name, `${value}`]],
  );
  const action = String(headers['x-amz-target'] ?? method).replace(/^.*\./, '');
  return { service, region, action, method, path, headers: Object.fromEntries(kept), body };
}

/** Sends it past the interceptor. With no account it is refused as a connector would refuse it, so that nothing retries. */
export async function callAccount(context: Context, request: AccountRequest, origin: Origin): Promise<WireReply> {
  const { aws, switchboard } = context;
  const response = await switchboard.place({ kind: 'account', ...request }, origin, async () => {
    if (!aws) throw lasting('NoAwsAccount', noAccount(request, context));
    return aws.send(request).catch(() => Promise.reject(new ConnectionReset()));
  });
  return wireReply(response);
}

export async function wireReply(response: Response): Promise<WireReply> {
  return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
}

function noAccount({ service, path }: AccountRequest, { standIns }: Context): string {
  const flags = standIns ? 'give --aws in place of --stand-ins' : 'add --aws';
  // S3's stand-in only lists keys.
  const standIn = service === 's3' && !path.includes('list-type=') ? undefined : own(STAND_INS, service);
  const inTests = standIn
    ? `In runDag, put the ${standIn} in \`aws\`.`
    : "runDag has no stand-in for it, so there give the code's client the `endpoint` of a server of your own.";
  return `This task calls ${service}. The local engine reaches no AWS account unless you ${flags}: relatch --local --aws. ${inTests}`;
}
