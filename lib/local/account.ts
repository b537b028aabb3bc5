import { lasting } from '../connectors/connector-error.js';
import type { AccountRequest } from './account-types.js';
import type { Origin } from './calls.js';
import type { Context } from './context.js';
import { ConnectionReset } from './errors.js';
import type { WireReply, WireRequest } from './wire-messages.js';

// A function's requests to the user's own AWS resources, which the engine does not run.

const NEEDS_ACCOUNT =
  'The local engine reaches no AWS account unless you add --aws: relatch --local --aws. In runDag, give a stand-in in `aws`.';

/** The access key of the user's own code. What it signs is meant for their account, whatever the service. */
export const USER_CODE_KEY = 'user-code';

export function isFromUserCode({ headers }: WireRequest): boolean {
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
    if (!aws) throw lasting('NoAwsAccount', `This task calls ${request.service}. ${NEEDS_ACCOUNT}`);
    return aws.send(request).catch(() => Promise.reject(new ConnectionReset()));
  });
  return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
}
