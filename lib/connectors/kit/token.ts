import * as z from 'zod';
import { lasting } from '../connector-error.js';
import type { Reply } from './http.js';
import { rethrowUnsent } from './http-errors.js';

export interface AccessToken {
  token: string;
  expiresInSeconds: number;
}

export interface TokenSource {
  /** Calls with equal credentials share a token. */
  credentials: object;
  obtain(): Promise<AccessToken>;
  /**
   * Whether a reply may mean that the token has expired. Such a request must have had no effect.
   * @default the status is 401
   */
  refuses?(reply: Reply): boolean;
}

/** Azure Databricks refuses a token in its last 30 s, and a request can take 20 s to arrive. */
const RENEW_EARLY_SECONDS = 60;
const ASSUMED_LIFE_SECONDS = 180;
const TOKENS_KEPT = 100;

/** Lives as long as the function's container, so that a poll is one request. */
const tokens = new Map<string, { token: string; renewAt: number }>();

/** Runs `use` with a cached access token, and once more with a new one if the vendor refuses it. */
export async function withToken(
  source: TokenSource,
  call: { now(): number },
  use: (token: string) => Promise<Reply>,
): Promise<Reply> {
  const key = JSON.stringify(source.credentials);
  const cached = tokens.get(key);
  const reply = await use(cached && call.now() < cached.renewAt ? cached.token : await renew(key, source, call.now()));
  const refused = source.refuses ? source.refuses(reply) : reply.status === 401;
  return refused ? use(await renew(key, source, call.now())) : reply;
}

async function renew(key: string, source: TokenSource, askedAt: number): Promise<string> {
  tokens.delete(key);
  const { token, expiresInSeconds } = await source.obtain().catch(rethrowUnsent);
  const lifeSeconds = Math.max(expiresInSeconds - RENEW_EARLY_SECONDS, expiresInSeconds / 2);
  if (tokens.size >= TOKENS_KEPT) tokens.clear();
  tokens.set(key, { token, renewAt: askedAt + lifeSeconds * 1000 });
  return token;
}

const tokenSchema = z.object({ access_token: z.string().min(1), expires_in: z.coerce.number().optional() });

/** Reads an OAuth token endpoint's reply. `fields` names the parts of the secret to check if it is a refusal. */
export function readToken(reply: Reply, vendor: string, fields: string): AccessToken {
  if ([400, 401, 403].includes(reply.status) && reply.body !== undefined) {
    throw lasting(
      'CredentialsRefused',
      `${vendor} refused to issue a token (${reply.status}). Check ${fields} in the ${vendor} secret.`,
    );
  }
  const body = reply.parse(tokenSchema);
  return { token: body.access_token, expiresInSeconds: body.expires_in ?? ASSUMED_LIFE_SECONDS };
}
