import * as z from 'zod';
import { lasting } from '../connector-error.js';
import { pastedSecret } from '../kit/pasted.js';
import type { Server } from './handover.js';
import type { PostgresSqlOptions } from './options.js';
import { fieldsOfUrl, type UrlFields } from './url.js';

export type PostgresCredentials = UrlFields & { user: string; ca?: string };

/** What RDS writes about the database, which a connection does not need. */
const OF_RDS = /^(?:engine|db\w+Identifier|\w*arn)$/i;

/** Unlike in libpq, `require` verifies the server, and `prefer` leaves the default: verified, except on loopback. */
const TLS_MODES = new Map<string, Server['tls'] | undefined>([
  ['verify-full', 'verified'],
  ['verify-ca', 'verified'],
  ['require', 'verified'],
  ['true', 'verified'],
  ['prefer', undefined],
  ['allow', undefined],
  ['no-verify', 'unverified'],
  ['disable', 'off'],
  ['false', 'off'],
]);

const text = z.string().trim().optional();
const textOrNumber = z.union([z.string(), z.number().transform(String)], 'give it as text').optional();

const secretSchema = pastedSecret({
  url: text,
  host: text,
  port: textOrNumber,
  username: text,
  user: text,
  password: textOrNumber,
  dbname: text,
  database: text,
  sslmode: text,
  ca: z
    .string()
    .includes('BEGIN CERTIFICATE', "give the certificate's PEM text, not its path")
    .transform((pem) => pem.replaceAll('\\n', '\n'))
    .optional(),
});

function fieldsOf(secret: unknown): unknown {
  if (typeof secret === 'string') return { url: secret };
  if (typeof secret !== 'object' || secret === null || Array.isArray(secret)) return secret;
  return Object.fromEntries(Object.entries(secret).filter(([key]) => !OF_RDS.test(key)));
}

export const credentialsSchema: z.ZodType<PostgresCredentials> = z
  .preprocess(fieldsOf, secretSchema)
  .transform(({ url, username, dbname, ...fields }, context) => {
    const refuse = (path: string[], message: string) => {
      context.addIssue({ code: 'custom', path, message });
      return z.NEVER;
    };
    const inUrl = url === undefined ? {} : fieldsOfUrl(url);
    if (!inUrl) return refuse(['url'], 'give a URL such as postgres://USER:PASSWORD@HOST:5432/DATABASE');
    const { user, sslmode, ...rest } = {
      ...inUrl,
      ...(username && { user: username }),
      ...(dbname && { database: dbname }),
      ...fields,
    };
    if (!user) return refuse([], 'give "url" with a user in it, or "host", "username" and "password"');
    if (sslmode !== undefined && !TLS_MODES.has(sslmode.toLowerCase())) {
      return refuse(['sslmode'], 'give verify-full, no-verify or disable');
    }
    return { ...rest, user, sslmode: sslmode?.toLowerCase() };
  });

const ADDRESS = /^(?:\[(?<v6>[\da-f:.]+)\]|(?<name>[\w.-]+))(?::(?<port>\d*))?$/i;
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|::1)$/i;

/** Where a task connects. A task cannot send the password to another host than the secret's. */
export function serverOf(secret: PostgresCredentials, task: Pick<PostgresSqlOptions, 'host' | 'database'>): Server {
  const refusal = (problem: string) => lasting('InvalidCredentials', `The Postgres secret ${problem}.`);
  const given = secret.host ?? task.host;
  if (given === undefined) {
    throw refusal('names no host. Add "host" to it or, if RDS manages it, give the task the option host');
  }
  if (task.host !== undefined && task.host !== given) throw refusal("names another host than the task's. Keep one");
  const { v6, name: host = v6, port: inHost } = ADDRESS.exec(given)?.groups ?? {};
  const port = Number(inHost || (secret.port ?? 5432));
  if (!host || !Number.isInteger(port) || port < 1 || port > 65_535) {
    throw refusal('or the task must name one server, as HOST or HOST:PORT. A socket or a list of servers will not do');
  }
  const { user, password, ca, options, sslmode = 'prefer' } = secret;
  const tls = TLS_MODES.get(sslmode) ?? (LOOPBACK.test(host) && !ca ? 'off' : 'verified');
  return { host, port, user, password, database: task.database ?? secret.database ?? 'postgres', tls, ca, options };
}
