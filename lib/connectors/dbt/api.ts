import * as z from 'zod';
import type { Call } from '../connector.js';
import { ConnectorError, lasting } from '../connector-error.js';
import { type HttpRequest, instant, int64, listOf, type Reply, send } from '../kit/http.js';
import type { DbtCredentials } from './credentials.js';

export type DbtCall = Call<DbtCredentials>;

/** Past its rate limit, dbt Cloud refuses every call of the account for this long. */
const COOLDOWN_SECONDS = 300;

export const STATUS = { success: 10, error: 20, cancelled: 30 } as const;

export const runSchema = z.object({
  id: int64,
  job_definition_id: int64,
  status: z.union([z.number(), z.string()]),
  status_message: z.string().nullish().catch(undefined),
  href: z.string().optional().catch(undefined),
  created_at: instant,
  finished_at: instant,
  /** Null unless it is asked for, and sometimes even then. */
  trigger: z.object({ cause: z.string() }).nullish().catch(undefined),
});
export type DbtRun = z.output<typeof runSchema>;

const refusalSchema = z.object({
  status: z.object({ is_success: z.literal(false), user_message: z.string().nullish() }),
  data: z.unknown().optional(),
});

export function ask(
  call: DbtCall,
  method: HttpRequest['method'],
  path: string,
  parts?: Pick<HttpRequest, 'query' | 'json' | 'timeoutMs'>,
): Promise<Reply> {
  const { accountUrl, token } = call.credentials;
  const headers = { authorization: `Token ${token}` };
  return send({ vendor: 'dbt', method, url: accountUrl + path, headers, ...parts }, call);
}

/** dbt Cloud's own words for a refusal. Undefined for any other reply, such as a gateway's. */
export function refusalIn(reply: Reply): string | undefined {
  const refusal = reply.match(refusalSchema);
  if (!refusal) return undefined;
  const fields = Object.entries(z.record(z.string(), z.string()).safeParse(refusal.data).data ?? {});
  return [refusal.status.user_message ?? 'No reason given.', ...fields.map((field) => field.join(': '))].join(' ');
}

/** dbt Cloud also answers so for what the token may not see. */
export function isNotFound(reply: Reply): boolean {
  return reply.status === 404 && refusalIn(reply) !== undefined;
}

export function errorOf(reply: Reply): ConnectorError {
  const refusal = refusalIn(reply);
  const error = reply.error(refusal);
  if (reply.status === 429) {
    const retryAfterSeconds = error.retryAfterSeconds ?? COOLDOWN_SECONDS;
    return new ConnectorError(error.name, error.message, { noEffect: true, retryAfterSeconds });
  }
  if (reply.status === 401) return lasting(error.name, `${error.message} A token works only at its own account's url.`);
  if (refusal !== undefined && [403, 404].includes(reply.status)) {
    const fix = "Check accountId in the dbt secret, and that its token may run jobs in the job's project.";
    return lasting('PermissionDenied', `dbt Cloud answered ${reply.status} (${refusal.slice(0, 500)}). ${fix}`);
  }
  return error;
}

export function dataOf<T>(reply: Reply, schema: z.ZodType<T>): T {
  if (!reply.ok) throw errorOf(reply);
  return reply.parse(z.object({ data: schema })).data;
}

const DELETED = 2;

/** Throws unless the token can see the job. */
export async function checkJob(call: DbtCall, id: string): Promise<void> {
  const reply = await ask(call, 'GET', `/jobs/${id}/`);
  if (isNotFound(reply) || dataOf(reply, z.object({ id: int64, state: z.unknown().optional() })).state === DELETED) {
    const fix = "Check job, accountId in the dbt secret, and that its token has access to the job's project.";
    throw lasting('UnknownJob', `dbt Cloud has no job ${id} that this token may see. ${fix}`);
  }
}

export async function listRuns(call: DbtCall, query: HttpRequest['query']): Promise<DbtRun[]> {
  return dataOf(await ask(call, 'GET', '/runs/', { query }), listOf(runSchema));
}
