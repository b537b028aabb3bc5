import * as z from 'zod';
import { pastedSecret, pastedToken, pastedUrl, signInProblem } from '../kit/pasted.js';

export interface AirbyteCredentials {
  apiUrl: string;
  /** Where the web pages are, if the API's address tells. */
  webUrl?: string;
  clientId?: string;
  clientSecret?: string;
  username?: string;
  password?: string;
  token?: string;
}

const WAYS = [['clientId', 'clientSecret'], ['username', 'password'], ['token']];

export const credentialsSchema: z.ZodType<AirbyteCredentials> = pastedSecret({
  url: pastedUrl,
  clientId: z.string().trim().optional(),
  clientSecret: z.string().trim().optional(),
  username: z.string().trim().optional(),
  password: z.string().optional(),
  token: pastedToken.optional(),
}).transform(({ url, ...signIn }, context) => {
  const problem = signInProblem(signIn, WAYS);
  if (problem) context.addIssue(problem);
  return { ...addressesOf(url), ...signIn };
});

/** Where a self-managed server's own paths begin. `/api/v1` is its internal API, which people often paste. */
const OWN_PATH = /\/(api(\/public)?\/v1(\/.*)?|api(\/public)?|(workspaces|organization|settings|login)(\/.*)?)$/;

function addressesOf(url: URL): Pick<AirbyteCredentials, 'apiUrl' | 'webUrl'> {
  if (['api.airbyte.com', 'cloud.airbyte.com'].includes(url.hostname)) {
    return { apiUrl: 'https://api.airbyte.com/v1', webUrl: 'https://cloud.airbyte.com' };
  }
  const path = url.pathname.replace(/\/+$/, '');
  // An API server of its own, or a gateway in front of one.
  if (!OWN_PATH.test(path) && path.endsWith('/v1')) return { apiUrl: url.origin + path };
  const webUrl = url.origin + path.replace(OWN_PATH, '');
  return { apiUrl: `${webUrl}/api/public/v1`, webUrl };
}
