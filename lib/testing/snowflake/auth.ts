import { createHash, generateKeyPairSync, type KeyPairKeyObjectResult, verify } from 'node:crypto';
import * as z from 'zod';

export const IDENTITY = {
  account: 'acme-test',
  user: 'relatch',
  token: 'stand-in-programmatic-token',
  clientId: 'stand-in-client',
  clientSecret: 'stand-in-client-secret',
  refreshToken: 'stand-in-refresh-token',
} as const;

let shared: KeyPairKeyObjectResult | undefined;
let fingerprint: string | undefined;

/** Made once for each process, because making one is slow. */
export function keyPair(): KeyPairKeyObjectResult {
  shared ??= generateKeyPairSync('rsa', { modulusLength: 2048 });
  return shared;
}

const headerSchema = z.object({ alg: z.literal('RS256') });
const claimsSchema = z.object({ iss: z.string(), sub: z.string(), iat: z.number(), exp: z.number() });

export function isValidJwt(jwt: string, subject: string, now: number): boolean {
  const { publicKey } = keyPair();
  const [header = '', payload = '', signature = ''] = jwt.split('.');
  if (!verify('sha256', Buffer.from(`${header}.${payload}`), publicKey, Buffer.from(signature, 'base64url')))
    return false;
  const claims = claimsSchema.safeParse(decode(payload)).data;
  if (!claims || !headerSchema.safeParse(decode(header)).success) return false;
  fingerprint ??= createHash('sha256')
    .update(publicKey.export({ type: 'spki', format: 'der' }))
    .digest('base64');
  const seconds = now / 1000;
  return (
    claims.sub === subject &&
    claims.iss === `${subject}.SHA256:${fingerprint}` &&
    claims.iat <= seconds + 60 &&
    seconds < Math.min(claims.exp, claims.iat + 3600)
  );
}

function decode(part: string): unknown {
  return JSON.parse(Buffer.from(part, 'base64url').toString());
}
