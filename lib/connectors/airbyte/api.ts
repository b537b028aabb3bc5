import * as z from 'zod';
import type { Call } from '../connector.js';
import { ConnectorError, lasting } from '../connector-error.js';
import { basicAuthorization, type HttpRequest, int64, listOf, type Reply, send } from '../kit/http.js';
import { readToken, withToken } from '../kit/token.js';
import type { AirbyteCredentials } from './credentials.js';

export type AirbyteCall = Call<AirbyteCredentials>;
type Send = (
  method: HttpRequest['method'],
  path: string,
  parts?: Pick<HttpRequest, 'query' | 'json'>,
) => Promise<Reply>;

const vendor = 'Airbyte';
const PAGE_SIZE = 100;
const MAX_PAGES = 100;

export const jobSchema = z.object({
  jobId: int64,
  status: z.string(),
  jobType: z.string(),
  connectionId: z.string().toLowerCase(),
  rowsSynced: int64.nullish(),
  bytesSynced: int64.nullish(),
  /** Airbyte gives it only once the job is over. */
  lastUpdatedAt: z.string().nullish().catch(undefined),
});
export type AirbyteJob = z.output<typeof jobSchema>;

export const problemSchema = z.object({
  title: z.string(),
  data: z.object({ message: z.string().nullish() }).nullish(),
});

const pageSchema = z.object({ data: listOf(jobSchema) });
const connectionSchema = z.object({ status: z.string(), workspaceId: z.string().optional() });

/** Runs `use` signed in. If its last reply refuses an access token, all of `use` runs again with a new one. */
export function signedIn(call: AirbyteCall, use: (send: Send) => Promise<Reply>): Promise<Reply> {
  const { apiUrl, clientId, clientSecret, username, password, token } = call.credentials;
  const useWith = (headers?: Record<string, string>) =>
    use((method, path, parts) => send({ vendor, method, url: apiUrl + path, headers, ...parts }, call));
  const useToken = (bearer: string) => useWith({ authorization: `Bearer ${bearer}` });

  if (token) return useToken(token);
  if (username && password) return useWith({ authorization: basicAuthorization(username, password) });
  if (!clientId) return useWith();
  const obtain = async () => {
    const json = { client_id: clientId, client_secret: clientSecret, grant_type: 'client_credentials' };
    const reply = await send({ vendor, method: 'POST', url: `${apiUrl}/applications/token`, json }, call);
    return readToken(reply, vendor, 'clientId and clientSecret');
  };
  return withToken({ credentials: call.credentials, obtain }, call, useToken);
}

export function get(call: AirbyteCall, path: string, query?: HttpRequest['query']): Promise<Reply> {
  return signedIn(call, (send) => send('GET', path, { query }));
}

export function errorOf(reply: Reply): ConnectorError {
  const problem = reply.match(problemSchema);
  const detail = problem?.data?.message ?? problem?.title;
  // Airbyte also gives these two for faults of its own, and after a submit that has taken effect.
  if (reply.status === 409 || reply.status === 422) {
    const message = `Airbyte could not complete the request: it answered ${reply.status}${detail ? ` (${detail})` : ''}.`;
    return new ConnectorError('VendorUnavailable', message);
  }
  if (problem?.title === 'resource-not-found') {
    const message = 'Airbyte no longer has the connection. Check connectionId, and the url in the Airbyte secret.';
    return lasting('UnknownConnection', message);
  }
  return reply.error(detail);
}

export function bodyOf<T>(reply: Reply, schema: z.ZodType<T>): T {
  if (!reply.ok) throw errorOf(reply);
  return reply.parse(schema);
}

/** Reads a connection, and throws unless it can sync. */
export async function readUsableConnection(call: AirbyteCall, id: string): Promise<{ workspaceId?: string }> {
  const reply = await get(call, `/connections/${id}`);
  if (['forbidden', 'resource-not-found'].includes(reply.match(problemSchema)?.title ?? '')) {
    throw lasting(
      'UnknownConnection',
      `Airbyte has no connection ${id} that these credentials may see. Check connectionId, and that the user in the Airbyte secret belongs to its workspace.`,
    );
  }
  const connection = bodyOf(reply, connectionSchema);
  const fix = FIXES.get(connection.status);
  if (fix) {
    throw lasting('ConnectionDisabled', `Airbyte connection ${id} is ${connection.status}. ${fix}`);
  }
  return connection;
}

const FIXES = new Map([
  ['inactive', 'Enable it on its page in Airbyte.'],
  ['deprecated', 'It was deleted: give another connectionId.'],
  ['locked', 'Its page in Airbyte says how to unlock it.'],
]);

export async function listJobs(call: AirbyteCall, query: HttpRequest['query']): Promise<AirbyteJob[]> {
  return bodyOf(await get(call, '/jobs', { orderBy: 'createdAt|DESC', ...query }), pageSchema).data;
}

export async function newestJob(call: AirbyteCall, connectionId: string): Promise<AirbyteJob | undefined> {
  return (await listJobs(call, { connectionId, limit: 1 }))[0];
}

/**
 * Every job of a connection, newest first. In that order a job that starts or is purged between pages can repeat an
 * entry but not hide one. Pages go by offset, because `next` drops the order and is set on the last page too.
 */
export async function* allJobs(call: AirbyteCall, connectionId: string): AsyncGenerator<AirbyteJob> {
  let offset = 0;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await listJobs(call, { connectionId, limit: PAGE_SIZE, offset });
    if (page.length === 0) return;
    yield* page;
    offset += page.length;
  }
  throw new ConnectorError(
    'HistoryTooLong',
    `The job is not among the newest ${offset} of Airbyte connection ${connectionId}, and older ones are not searched.`,
    { persistence: 'final' },
  );
}
