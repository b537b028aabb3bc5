import * as z from 'zod';
import { ConnectorError, lasting } from '../connector-error.js';

export interface FailedReply {
  vendor: string;
  target: string;
  status: number;
  isJson: boolean;
  retryAfterSeconds: number | undefined;
  detail: string | undefined;
}

/** Classifies a reply that does not answer the question. */
export function statusError({
  vendor,
  target,
  status,
  isJson,
  retryAfterSeconds,
  detail,
}: FailedReply): ConnectorError {
  const said = `${target} answered ${status}${detail ? ` (${detail.slice(0, 500)})` : ''}`;
  const checkUrl = `Check the url in the ${vendor} secret, and any proxy in between.`;
  if (status === 429) {
    return new ConnectorError('RateLimited', `${vendor} is limiting requests: ${said}.`, {
      noEffect: true,
      retryAfterSeconds,
    });
  }
  if (status >= 500 || status === 408 || status === 499) {
    return new ConnectorError('VendorUnavailable', `${vendor} is unavailable: ${said}.`, { retryAfterSeconds });
  }
  if (status < 300) {
    // The request was accepted by something, so it may have had an effect.
    return isJson
      ? new ConnectorError('UnexpectedReply', `${said}, which is not how ${vendor} answers. ${checkUrl}`, {
          persistence: 'doubtful',
        })
      : new ConnectorError('WrongUrl', `${said}, but not with JSON. ${checkUrl}`, { persistence: 'doubtful' });
  }
  if (status < 400) {
    return new ConnectorError('WrongUrl', `${said}, a redirect, which is never followed. ${checkUrl}`, {
      persistence: 'doubtful',
      // 303 is how a server says "done, look over there".
      noEffect: status !== 303,
    });
  }
  if (status === 401) {
    const message = `${vendor} refused the credentials: ${target} answered 401. Check the values in the ${vendor} secret.`;
    return lasting('CredentialsRefused', message);
  }
  if (!isJson || status === 404 || status === 405) {
    return new ConnectorError('WrongUrl', `${said}. ${checkUrl}`, { persistence: 'doubtful', noEffect: true });
  }
  return status === 403
    ? lasting('PermissionDenied', `${said}. Give the user in the ${vendor} secret that right.`)
    : lasting('RequestRefused', `${vendor} refused the request: ${said}.`);
}

const causeSchema = z.object({
  cause: z.object({ code: z.string().optional(), syscall: z.string().optional(), message: z.string() }),
});

const NEVER_CONNECTED = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT']);
const FAILED_HANDSHAKE =
  /CERT|^UNABLE_TO_VERIFY_LEAF_SIGNATURE$|^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)$/;

/** Classifies what `fetch` threw. Only the error's code is shown, since its text can quote the request. */
export function transportError(vendor: string, target: string, error: unknown, timedOut: boolean): ConnectorError {
  if (timedOut) return new ConnectorError('VendorUnavailable', `${vendor} did not answer ${target} in time.`);
  const { code = 'no reply', syscall, message } = causeSchema.safeParse(error).data?.cause ?? {};
  const unsent = { persistence: 'doubtful', noEffect: true } as const;
  if (message === 'bad port') {
    return new ConnectorError('WrongUrl', `Node.js refuses the port of ${target}. Use another port.`, unsent);
  }
  if (FAILED_HANDSHAKE.test(code)) {
    const fix = `Check the scheme and host of the url in the ${vendor} secret, and the server's certificate.`;
    return new ConnectorError('WrongUrl', `No secure connection for ${target} (${code}). ${fix}`, unsent);
  }
  if (NEVER_CONNECTED.has(code) || syscall === 'connect') {
    const fix = `Check the url in the ${vendor} secret; a private host needs Relatch's vpc option.`;
    return new ConnectorError('VendorUnreachable', `Could not connect for ${target} (${code}). ${fix}`, unsent);
  }
  return new ConnectorError('VendorUnavailable', `The connection to ${vendor} broke during ${target} (${code}).`);
}

/** For a look-up that follows a submit: that the look-up had no effect says nothing about the submit. */
export function rethrowInDoubt(error: unknown): never {
  if (!(error instanceof ConnectorError)) throw error;
  const { name, message, persistence, retryAfterSeconds } = error;
  throw new ConnectorError(name, message, { persistence, retryAfterSeconds });
}
