import { rootCertificates } from 'node:tls';
import type { Client, ClientConfig, QueryArrayConfig, QueryResult } from 'pg';
import { LIMITS } from '../../model/limits.js';
import { SECOND } from '../../model/time/time.js';
import { lasting } from '../connector-error.js';
import { connectionFailure } from './errors.js';
import type { Server } from './handover.js';

type Sdk = typeof import('./sdk.js');

export type Cells = (string | null)[];
export interface Column {
  name: string;
  dataTypeID: number;
}

/** One connection. Every cell is the text that Postgres sent, so no number loses a digit. */
export interface Session {
  /** Runs Relatch's own statements, and gives the first row that any of them returned. */
  ask(...statements: string[]): Promise<Cells | undefined>;
  /** Runs one of the user's statements and keeps none of its rows. Gives how many it returned or changed. */
  stream(statement: string, onRow: (cells: Cells, columns: Column[]) => void): Promise<number>;
}

const CONNECT_TIME = 10 * SECOND;

export const ROW_TOO_LARGE = 'RowTooLarge';

/** Connects for as long as `use` takes. Whatever is thrown from inside `use` is passed on as it is. */
export async function withSession<T>(server: Server, signal: AbortSignal, use: (session: Session) => Promise<T>) {
  const sdk = await import('./sdk.js');
  const client = new sdk.Client(configOf(server, sdk));
  // A broken connection also fails the query under way, or the next.
  client.on('error', () => {});
  const cut = (reason: Error) => client.connection.stream.destroy(reason);
  const abort = () => cut(signal.reason);
  signal.throwIfAborted();
  signal.addEventListener('abort', abort);
  try {
    await connect(client, server, cut);
    limitRows(client, cut);
    return await use({
      ask: (...statements) => ask(client, statements),
      stream: (...given) => stream(sdk, client, ...given),
    });
  } finally {
    // It is not waited for, since a server that has gone silent would never close its side.
    void client.end();
    signal.removeEventListener('abort', abort);
  }
}

function configOf({ tls, ca, password, ...server }: Server, { rds }: Sdk): ClientConfig {
  // RDS signs with authorities of its own, which Node.js does not know.
  const authorities =
    ca ?? (/\.rds\.amazonaws\.com$/i.test(server.host) ? [...rootCertificates, ...rds.ca] : undefined);
  return {
    ...server,
    // As a function, so that `pg` never looks for one in the machine's files.
    password: () =>
      password ??
      Promise.reject(lasting('CredentialsRefused', 'Postgres asks for a password, and the secret has none.')),
    ssl: tls !== 'off' && { ca: authorities, rejectUnauthorized: tls === 'verified' },
    application_name: 'relatch',
    keepAlive: true,
    keepAliveInitialDelayMillis: 30 * SECOND,
    types: { getTypeParser: () => String },
  };
}

async function connect(client: Client, server: Server, cut: (reason: Error) => void): Promise<void> {
  let isReached = false;
  client.connection.once('connect', () => {
    isReached = true;
  });
  const timeout = AbortSignal.timeout(CONNECT_TIME);
  const giveUp = () => cut(new Error(`no answer within ${CONNECT_TIME / SECOND} seconds`));
  timeout.addEventListener('abort', giveUp);
  try {
    await client.connect();
  } catch (error) {
    client.connection.stream.destroy();
    throw connectionFailure(error, server, isReached);
  } finally {
    timeout.removeEventListener('abort', giveUp);
  }
}

/** `pg` holds a row whole before it hands it on, and one row can have gigabytes. */
function limitRows({ connection }: Client, cut: (reason: Error) => void): void {
  const message = `The SQL returned a row of over ${LIMITS.vendorReplyBytes / 2 ** 20} MiB. Select less of it.`;
  let bytes = 0;
  connection.on('message', () => {
    bytes = 0;
  });
  connection.stream.on('data', ({ length }: Buffer) => {
    bytes += length;
    if (bytes > LIMITS.vendorReplyBytes) cut(lasting(ROW_TOO_LARGE, message));
  });
}

async function ask(client: Client, statements: string[]): Promise<Cells | undefined> {
  const results = await client.query<Cells>({ text: statements.join(';\n'), rowMode: 'array' });
  return [results].flat().flatMap(({ rows }) => rows)[0];
}

function stream({ Query }: Sdk, client: Client, ...[text, onRow]: Parameters<Session['stream']>): Promise<number> {
  // The extended protocol refuses two statements in one text, so no COMMIT can slip through unseen.
  const config: QueryArrayConfig & { queryMode: string } = { text, rowMode: 'array', queryMode: 'extended' };
  let returned = 0;
  return new Promise((resolve, reject) => {
    client
      .query(new Query<Cells>(config))
      .on('row', (cells, result) => {
        returned++;
        onRow(cells, result?.fields ?? []);
      })
      .on('end', ({ rowCount }: QueryResult) => resolve(rowCount ?? returned))
      .on('error', reject);
  });
}
