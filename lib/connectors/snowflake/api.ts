import { createHash, createPublicKey, type KeyObject } from 'node:crypto';
import * as z from 'zod';
import type { Call } from '../connector.js';
import { type ConnectorError, lasting } from '../connector-error.js';
import { basicAuthorization, type HttpRequest, type Reply, send } from '../kit/http.js';
import { networkBlocked } from '../kit/http-errors.js';
import { readToken, withToken } from '../kit/token.js';
import type { Auth, SnowflakeCredentials } from './credentials.js';

export type SnowflakeCall = Call<SnowflakeCredentials>;

const vendor = 'Snowflake';
const addressKeys = 'account (a locator needs its region) and any url';
const BLOCKED_BY_NETWORK_POLICY = '390422';
const JWT_LIFE_SECONDS = 59 * 60;
/** Snowflake can refuse a JWT that was issued a minute ago, so only requests in quick succession share one. */
const JWT_FRESH_SECONDS = 10;

export const handleSchema = z.string().regex(/^[\w-]{1,48}$/);

/** The fields that tell Snowflake's own answer from a gateway's. */
export const answerSchema = z.object({
  code: z.string(),
  message: z.string().default(''),
  sqlState: z.string().nullish(),
  statementHandle: handleSchema.optional().catch(undefined),
});
export type Answer = z.output<typeof answerSchema>;

export function describeAnswer({ code, sqlState, message }: Answer): string {
  return `${code}${sqlState ? ` (${sqlState})` : ''}: ${message}`;
}

/** A reply that does not answer the question, with Snowflake's explanation if it gave one. */
export function noAnswer(reply: Reply): ConnectorError {
  const answer = reply.match(answerSchema);
  return reply.error(answer && describeAnswer(answer));
}

/** One authenticated request to `/api/v2/statements` or a path below it. */
export async function statements(
  { path = '', ...request }: Pick<HttpRequest, 'method' | 'query' | 'json'> & { path?: string },
  call: SnowflakeCall,
): Promise<Reply> {
  const { url, auth } = call.credentials;
  const reply = await withBearer(call, (token) => {
    const headers = { authorization: `Bearer ${token}`, 'x-snowflake-authorization-token-type': auth.type };
    return sendToAccount({ url: `${url}/api/v2/statements${path}`, headers, ...request }, call);
  });
  if (reply.status !== 401) return reply;
  const code = reply.match(z.object({ code: z.string().regex(/^\d{6}$/) }))?.code;
  throw lasting(
    'CredentialsRefused',
    `Snowflake refused the credentials (401${code ? `, code ${code}` : ''}). ${whatToCheck(auth)}`,
  );
}

async function sendToAccount(request: Omit<HttpRequest, 'vendor'>, call: SnowflakeCall): Promise<Reply> {
  const reply = await send({ vendor, addressKeys, ...request }, call);
  const refusal = [401, 403].includes(reply.status) ? reply.match(answerSchema) : undefined;
  if (refusal?.code !== BLOCKED_BY_NETWORK_POLICY) return reply;
  throw networkBlocked("Snowflake's network policy", describeAnswer(refusal));
}

async function withBearer(call: SnowflakeCall, use: (token: string) => Promise<Reply>): Promise<Reply> {
  const { url, auth, account } = call.credentials;
  switch (auth.type) {
    case 'PROGRAMMATIC_ACCESS_TOKEN':
      return use(auth.token);
    case 'KEYPAIR_JWT': {
      const subject = `${account.name}.${auth.user}`;
      const obtain = async () => ({
        token: await signJwt(subject, auth.key, call.now()),
        expiresInSeconds: JWT_FRESH_SECONDS,
      });
      // A fresh one would be refused too, and each refusal counts as a failed login.
      return withToken(
        { credentials: { url, subject, key: fingerprint(auth.key) }, obtain, refuses: () => false },
        call,
        use,
      );
    }
    case 'OAUTH': {
      const request: Omit<HttpRequest, 'vendor'> = {
        method: 'POST',
        url: `${url}/oauth/token-request`,
        headers: { authorization: basicAuthorization(auth.clientId, auth.clientSecret) },
        form: { grant_type: 'refresh_token', refresh_token: auth.refreshToken },
      };
      const obtain = async () =>
        readToken(
          await sendToAccount(request, call),
          vendor,
          'clientId, clientSecret and refreshToken (which expires)',
        );
      return withToken({ credentials: { url, auth }, obtain }, call, use);
    }
  }
}

async function signJwt(subject: string, key: KeyObject, now: number): Promise<string> {
  const { SignJWT } = await import('jose/jwt/sign');
  const iat = Math.floor(now / 1000);
  return new SignJWT({ iss: `${subject}.${fingerprint(key)}`, sub: subject, iat, exp: iat + JWT_LIFE_SECONDS })
    .setProtectedHeader({ alg: 'RS256', typ: 'JWT' })
    .sign(key);
}

/** Exporting a key costs about as much as signing with it. */
const fingerprints = new WeakMap<KeyObject, string>();

function fingerprint(key: KeyObject): string {
  const known = fingerprints.get(key);
  if (known) return known;
  const publicKey = createPublicKey(key).export({ type: 'spki', format: 'der' });
  const made = `SHA256:${createHash('sha256').update(publicKey).digest('base64')}`;
  fingerprints.set(key, made);
  return made;
}

function whatToCheck(auth: Auth): string {
  switch (auth.type) {
    case 'KEYPAIR_JWT':
      return `Check "account" in the secret, that "user" is the LOGIN_NAME, and that DESC USER shows the public key's fingerprint ${fingerprint(auth.key)}.`;
    case 'PROGRAMMATIC_ACCESS_TOKEN':
      return 'Check that "token" in the secret has not expired, and that its user has a network policy that admits this address.';
    case 'OAUTH':
      return 'Check that the security integration is enabled and allows the role.';
  }
}
