import type { KeyObject } from 'node:crypto';
import * as z from 'zod';
import { errorInfo } from '../../model/errors.js';
import { pastedSecret, pastedToken, pastedUrl } from '../kit/pasted.js';
import { type Account, parseAccount } from './account.js';
import { parsePrivateKey } from './private-key.js';

export type Auth =
  | { type: 'KEYPAIR_JWT'; user: string; key: KeyObject }
  | { type: 'PROGRAMMATIC_ACCESS_TOKEN'; token: string }
  | { type: 'OAUTH'; clientId: string; clientSecret: string; refreshToken: string };

export interface SessionContext {
  warehouse?: string;
  database?: string;
  schema?: string;
  role?: string;
}

export interface SnowflakeCredentials {
  account: Account;
  url: string;
  auth: Auth;
  context: SessionContext;
}

const SHAPES = 'give "user" and "privateKey", or "token", or "clientId", "clientSecret" and "refreshToken"';

const optional = z.string().trim().optional();

const secretSchema = pastedSecret({
  account: z.string('give the account identifier, such as myorg-myaccount').trim(),
  user: optional,
  privateKey: optional,
  passphrase: z.string().optional(),
  token: pastedToken.optional(),
  clientId: optional,
  clientSecret: optional,
  refreshToken: optional,
  url: pastedUrl
    .refine((url) => url.hostname !== 'app.snowflake.com', "is Snowsight's address, not the API's. Leave it out")
    .transform((url) => url.origin + url.pathname.replace(/\/(?:api\/v2|console)\b.*|\/$/, ''))
    .optional(),
  warehouse: optional,
  database: optional,
  schema: optional,
  role: optional,
});

const withoutPassword = z
  .unknown()
  .refine((secret) => !Object.hasOwn(Object(secret), 'password'), `Snowflake's SQL API takes no password; ${SHAPES}`);

export const credentialsSchema: z.ZodType<SnowflakeCredentials> = withoutPassword
  .pipe(secretSchema)
  .transform((secret, context) => {
    const read = <T>(path: string[], parse: () => T): T | undefined => {
      try {
        return parse();
      } catch (error) {
        context.addIssue({ code: 'custom', path, message: errorInfo(error).message });
        return undefined;
      }
    };
    const { warehouse, database, schema, role } = secret;
    const account = read(['account'], () => parseAccount(secret.account));
    const url = secret.url ?? account?.origin;
    const auth = read(secret.privateKey ? ['privateKey'] : [], () => parseAuth(secret));
    return account && url && auth ? { account, url, auth, context: { warehouse, database, schema, role } } : z.NEVER;
  });

function parseAuth(secret: z.output<typeof secretSchema>): Auth {
  const { user, privateKey, passphrase, token, clientId, clientSecret, refreshToken } = secret;
  if ([privateKey, token, clientId ?? clientSecret ?? refreshToken].filter(Boolean).length > 1) {
    throw new Error(`the secret holds more than one way to sign in; ${SHAPES}`);
  }
  if (privateKey) {
    if (!user) throw new Error('needs "user", the login name of the key\'s owner');
    return { type: 'KEYPAIR_JWT', user: user.toUpperCase(), key: parsePrivateKey(privateKey, passphrase) };
  }
  if (token) return { type: 'PROGRAMMATIC_ACCESS_TOKEN', token };
  if (clientId && clientSecret && refreshToken) return { type: 'OAUTH', clientId, clientSecret, refreshToken };
  throw new Error(SHAPES);
}
