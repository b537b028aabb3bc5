import * as z from 'zod';
import { ConnectorError, lasting } from '../connector-error.js';

/** Whom a request is for, in the words that messages use. */
export interface Addressee {
  vendor: string;
  /**
   * The keys of the secret that decide where the request goes.
   * @default 'the url'
   */
  addressKeys?: string;
}

function handleOf({ vendor, addressKeys = 'the url' }: Addressee): string {
  return `${addressKeys} in the ${vendor} secret`;
}

/** No standard has this status. Snowflake's front end gives it for a host that is no account's. */
const NO_SUCH_HOST = 513;

export interface FailedReply {
  target: string;
  status: number;
  isJson: boolean;
  retryAfterSeconds: number | undefined;
  detail: string | undefined;
}

/** Classifies a reply that does not answer the question. */
export function statusError(addressee: Addressee, reply: FailedReply): ConnectorError {
  const { vendor } = addressee;
  const { target, status, isJson, retryAfterSeconds, detail } = reply;
  const said = `${target} answered ${status}${detail ? ` (${detail.slice(0, 500)})` : ''}`;
  const checkUrl = `Check ${handleOf(addressee)}, and any proxy in between.`;
  if (status === 429) {
    return new ConnectorError('RateLimited', `${vendor} is limiting requests: ${said}.`, {
      noEffect: true,
      retryAfterSeconds,
    });
  }
  if (status === NO_SUCH_HOST) {
    return new ConnectorError('WrongUrl', `${said}. ${checkUrl}`, { persistence: 'doubtful' });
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
export function transportError(
  addressee: Addressee,
  target: string,
  error: unknown,
  timedOut: boolean,
): ConnectorError {
  const { vendor } = addressee;
  if (timedOut) return new ConnectorError('VendorUnavailable', `${vendor} did not answer ${target} in time.`);
  const { code = 'no reply', syscall, message } = causeSchema.safeParse(error).data?.cause ?? {};
  const unsent = { persistence: 'doubtful', noEffect: true } as const;
  if (message === 'bad port') {
    return new ConnectorError('WrongUrl', `Node.js refuses the port of ${target}. Use another port.`, unsent);
  }
  if (FAILED_HANDSHAKE.test(code)) {
    const fix = `Check the scheme and host of ${handleOf(addressee)}, and the server's certificate.`;
    return new ConnectorError('WrongUrl', `No secure connection for ${target} (${code}). ${fix}`, unsent);
  }
  if (NEVER_CONNECTED.has(code) || syscall === 'connect') {
    const fix = `Check ${handleOf(addressee)}; a private host needs Relatch's vpc option.`;
    return new ConnectorError('VendorUnreachable', `Could not connect for ${target} (${code}). ${fix}`, unsent);
  }
  return new ConnectorError('VendorUnavailable', `The connection to ${vendor} broke during ${target} (${code}).`);
}

/** For a vendor's refusal of the address that the request came from. */
export function networkBlocked(policy: string, said: string): ConnectorError {
  const fix =
    "Lambda's own addresses change, so give Relatch the vpc option, with a NAT gateway that has a fixed address, and allow that address.";
  return lasting(
    'NetworkBlocked',
    `${policy} blocks the address that Relatch calls from (${said.slice(0, 500)}). ${fix}`,
  );
}

/** For a look-up that follows a submit: that the look-up had no effect says nothing about the submit. */
export function rethrowInDoubt(error: unknown): never {
  if (!(error instanceof ConnectorError)) throw error;
  const { name, message, persistence, retryAfterSeconds } = error;
  throw new ConnectorError(name, message, { persistence, retryAfterSeconds });
}

/** For a request that must come before another: however it ended, that other one was not sent. */
export function rethrowUnsent(error: unknown): never {
  if (!(error instanceof ConnectorError)) throw error;
  const { name, message, persistence, retryAfterSeconds } = error;
  throw new ConnectorError(name, message, { persistence, retryAfterSeconds, noEffect: true });
}
