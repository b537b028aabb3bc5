import { DAY } from '../../model/time/time.js';
import { ConnectorError, lasting } from '../connector-error.js';
import { serverError } from './errors.js';
import type { Server } from './handover.js';
import type { Session } from './session.js';

// The table of markers, with one row for each attempt.

/** Not `relatch`: a user of that name would find the schema first in their search path, and make their tables there. */
const SCHEMA = '_relatch';
export const MARKERS = `${SCHEMA}.markers`;
/**
 * It changes if the table is made anew, or the secret leads to another database. Either way the markers are gone.
 * Two databases can give it the same oid, so its comment has a random part.
 */
export const TABLE_ID = `md5(concat('${MARKERS}'::regclass::oid, obj_description('${MARKERS}'::regclass, 'pg_class')))`;

export const KEPT_DAYS = 14;

/** Whether an attempt is too old for a missing marker to prove anything. A day is allowed for the server's clock. */
export function mayBePruned(since: number, now: number): boolean {
  return now - since > (KEPT_DAYS - 1) * DAY;
}

/** Two sessions that make the table at once would collide even with IF NOT EXISTS, which for a schema also needs the right to make one. */
const CREATE = `DO $$ BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('${MARKERS}'));
  IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '${SCHEMA}') THEN CREATE SCHEMA ${SCHEMA}; END IF;
  IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = '${SCHEMA}' AND tablename = 'markers') THEN
    CREATE TABLE ${MARKERS} (key uuid PRIMARY KEY, written_at timestamptz NOT NULL DEFAULT now(), outcome text);
    CREATE INDEX ON ${MARKERS} (written_at);
    EXECUTE format('COMMENT ON TABLE ${MARKERS} IS %L', 'Keeps SQL from committing twice. Id ' || md5(random()::text));
  END IF;
END $$`;

/** Between them, they need every right that an attempt does. */
const PRUNE = [
  `DELETE FROM ${MARKERS} WHERE key IN (SELECT key FROM ${MARKERS} WHERE written_at < now() - interval '${KEPT_DAYS} days' LIMIT 1000 FOR UPDATE SKIP LOCKED)`,
  `INSERT INTO ${MARKERS} SELECT * FROM ${MARKERS} WHERE false`,
];

/** A role's default may be stricter, and a transaction then does not see what committed while it waited for a lock. */
export const BEGIN = 'BEGIN ISOLATION LEVEL READ COMMITTED';

export function isTableMissing(error: unknown): boolean {
  return ['42P01', '3F000'].includes(serverError(error)?.code ?? '');
}

/** Makes the table if there is none, removes old markers, and gives the table's id. */
export async function readyTable(session: Session, server: Server): Promise<string> {
  const prune = () => session.ask(BEGIN, ...PRUNE, 'COMMIT', `SELECT ${TABLE_ID}`);
  const row = await prune().catch(async (error: unknown) => {
    if (!isTableMissing(error)) throw error;
    await session
      .ask('ROLLBACK', BEGIN, CREATE, 'COMMIT')
      .catch((cause: unknown) => Promise.reject(tableFailure(cause, server, 'make')));
    return prune();
  });
  return String(row?.[0]);
}

/** What went wrong with one of Relatch's own statements, as "no answer". */
export function tableFailure(
  error: unknown,
  { user, database }: Server,
  doing: 'make' | 'use' = 'use',
): ConnectorError {
  if (error instanceof ConnectorError) return error;
  const { code, message } = serverError(error) ?? { message: String(error) };
  const said = `Relatch cannot ${doing} its table ${MARKERS}: ${message}.`;
  if (code === '42501') {
    const role = `"${user.replaceAll('"', '""')}"`;
    const grants =
      doing === 'make'
        ? `CREATE SCHEMA IF NOT EXISTS ${SCHEMA}; GRANT USAGE, CREATE ON SCHEMA ${SCHEMA} TO ${role};`
        : `GRANT USAGE ON SCHEMA ${SCHEMA} TO ${role}; GRANT SELECT, INSERT, UPDATE, DELETE ON ${MARKERS} TO ${role};`;
    return lasting('PermissionDenied', `${said} As an administrator of the database ${database}, run: ${grants}`);
  }
  if (code !== '25006') return new ConnectorError('VendorUnavailable', said);
  // After a failover, the primary's name leads to a replica for a while.
  const advice = 'Even a query needs it, so connect to the primary, as a user whose transactions may write.';
  return new ConnectorError('PostgresReadOnly', `${said} ${advice}`, { persistence: 'doubtful' });
}
