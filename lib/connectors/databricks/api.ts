import * as z from 'zod';
import type { Call } from '../connector.js';
import { ConnectorError, lasting } from '../connector-error.js';
import { basicAuthorization, type HttpRequest, type Reply, send } from '../kit/http.js';
import { readToken, withToken } from '../kit/token.js';
import type { DatabricksCredentials } from './credentials.js';

export type DatabricksCall = Call<DatabricksCredentials>;

const vendor = 'Databricks';

const errorSchema = z.object({ error_code: z.union([z.string(), z.number()]), message: z.string().default('') });

export function get(call: DatabricksCall, path: string, query: HttpRequest['query']): Promise<Reply> {
  return signedIn(call, path, { method: 'GET', query });
}

export function post(call: DatabricksCall, path: string, json: unknown): Promise<Reply> {
  return signedIn(call, path, { method: 'POST', json });
}

function signedIn(call: DatabricksCall, path: string, parts: Pick<HttpRequest, 'method' | 'query' | 'json'>) {
  const { url, workspaceId, token, clientId = '', clientSecret = '' } = call.credentials;
  const headersWith = (authorization: string) => ({
    authorization,
    ...(workspaceId && { 'x-databricks-workspace-id': workspaceId }),
  });
  const use = (bearer: string) =>
    send({ vendor, url: `${url}/api/2.2/jobs/${path}`, headers: headersWith(`Bearer ${bearer}`), ...parts }, call);
  if (token) return use(token);

  const obtain = async () => {
    const headers = headersWith(basicAuthorization(clientId, clientSecret));
    const form = { grant_type: 'client_credentials', scope: 'all-apis' };
    const reply = await send({ vendor, method: 'POST', url: `${url}/oidc/v1/token`, headers, form }, call);
    return readToken(reply, vendor, 'clientId and clientSecret');
  };
  const refuses = ({ status }: Reply) => status === 401 || status === 403;
  return withToken({ credentials: call.credentials, obtain, refuses }, call, use);
}

/** Databricks' own word that it will not do this, as against an outage, a gateway's page or a failed sign-in. */
export function refusalOf(reply: Reply): { code: string; message: string } | undefined {
  const body = [400, 404, 409].includes(reply.status) ? reply.match(errorSchema) : undefined;
  if (!body || body.error_code === 'ENDPOINT_NOT_FOUND') return undefined;
  return { code: String(body.error_code), message: body.message };
}

/** An unknown id gets the same status and code as any bad parameter, so only the wording tells. */
export function saysMissing(reply: Reply, what: 'Run' | 'Job'): boolean {
  const missing = /^(Run|Job):? \d+( in job:? \d+)? (does not|doesn't) exist/.exec(refusalOf(reply)?.message ?? '');
  return missing?.[1] === what;
}

export function errorOf(reply: Reply): ConnectorError {
  const detail = reply.match(errorSchema)?.message;
  if (reply.status === 403 && /\btoken\b/i.test(detail ?? '')) {
    return lasting(
      'CredentialsRefused',
      'Databricks refused the token (403). Check that the credentials in the Databricks secret have not expired and belong to the workspace in its url.',
    );
  }
  if (reply.status === 409) {
    return new ConnectorError(
      'VendorUnavailable',
      `Databricks met a conflicting request (409). ${detail ?? ''}`.trim(),
    );
  }
  return reply.error(detail);
}

export function bodyOf<T>(reply: Reply, schema: z.ZodType<T>): T {
  if (!reply.ok) throw errorOf(reply);
  return reply.parse(schema);
}
