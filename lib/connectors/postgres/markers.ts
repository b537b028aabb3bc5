import { escapeWithBackslashes } from './dialect/literals.js';
import type { SqlRun } from './handover.js';
import { BEGIN, isTableMissing, MARKERS, TABLE_ID } from './marker-table.js';
import { type Outcome, oncePartlyDone, outcomeSchema } from './outcome.js';
import type { Session } from './session.js';

// An attempt's marker is a row under its key. Whoever writes that row first has the attempt: a session that runs the SQL,
// and commits the row with it, or one that gives the attempt up. So no SQL commits twice, or after it was given up.
// An uncommitted row is invisible, so the session that runs the SQL also holds an advisory lock, by which it is found.

const literal = (text: string) => `E'${escapeWithBackslashes(text)}'`;

/** In ASCII, which a database of any encoding can store. */
function stored(outcome: Outcome): string {
  const coded = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return literal(JSON.stringify(outcome).replace(/[^ -~]/g, coded));
}

/** Two numbers from the random parts of the key. */
export const lockOf = (key: string) =>
  [key.slice(0, 7), key.slice(-7)].map((hex) => Number.parseInt(hex, 16)).join(', ');

const holdersOf = (key: string) =>
  `pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 2 AND (classid, objid) = (${lockOf(key)})`;

/** With synchronous_commit off, a crash of the server could undo a commit that the task has already reported. */
const COMMIT = [
  "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'",
  'COMMIT',
];

/** The script may have taken a role that has no right to the table. */
const OWN_ROLE = ['RESET SESSION AUTHORIZATION', 'RESET ROLE'];

function settingsFor(scope: 'LOCAL' | 'SESSION'): string[] {
  return [
    `SET ${scope} standard_conforming_strings = on`,
    `SET ${scope} DateStyle = ISO`,
    `SET ${scope} extra_float_digits = 3`,
    // These free the locks of a function that has died. Not every version and platform has the second.
    `SET ${scope} idle_in_transaction_session_timeout = '30s'`,
    `DO $$ BEGIN SET ${scope} client_connection_check_interval = '1s'; EXCEPTION WHEN OTHERS THEN NULL; END $$`,
  ];
}

type Attempt = Pick<SqlRun, 'key' | 'tableId'>;

/** Another table than the attempt's own could lack the marker of an earlier send. */
function insertMarker({ key, tableId }: Attempt, tryLock: string): string {
  return `INSERT INTO ${MARKERS} (key) SELECT ${literal(key)}
    WHERE ${TABLE_ID} = ${literal(tableId)} AND ${tryLock}(${lockOf(key)}) ON CONFLICT DO NOTHING RETURNING key`;
}

/** Opens the script's transaction with the marker in it. False if another session has the attempt, or has had it. */
export async function beginWithMarker(session: Session, attempt: Attempt, isolation: string): Promise<boolean> {
  const marker = insertMarker(attempt, 'pg_try_advisory_xact_lock');
  // Releasing the savepoint undoes a script's READ ONLY, under which its outcome could not be written.
  const row = await session.ask(`BEGIN ${isolation}`, ...settingsFor('LOCAL'), marker, 'SAVEPOINT relatch_script');
  return row !== undefined;
}

export async function commitWithMarker(session: Session, key: string, outcome: Outcome): Promise<void> {
  const update = `UPDATE ${MARKERS} SET outcome = ${stored(outcome)} WHERE key = ${literal(key)}`;
  // Deferred triggers must still run under the script's role.
  await session.ask('SET CONSTRAINTS ALL IMMEDIATE', 'RELEASE relatch_script', ...OWN_ROLE, update, ...COMMIT);
}

/** For SQL with no transaction: commits a marker with no outcome before it begins. False as for `beginWithMarker`. */
export async function commitMarkerFirst(session: Session, attempt: Attempt): Promise<boolean> {
  const marker = insertMarker(attempt, 'pg_try_advisory_lock');
  return (await session.ask(BEGIN, ...settingsFor('SESSION'), marker, ...COMMIT))?.[0] === attempt.key;
}

/** Gives the attempt this outcome, unless it has one. It waits a little for a session that has the attempt, and then throws. */
export async function settle(session: Session, key: string, outcome: Outcome): Promise<void> {
  await session.ask(
    BEGIN,
    ...OWN_ROLE,
    "SET LOCAL lock_timeout = '5s'",
    `SELECT pg_advisory_xact_lock(${lockOf(key)})`,
    `INSERT INTO ${MARKERS} AS marker (key, outcome) VALUES (${literal(key)}, ${stored(outcome)})
     ON CONFLICT (key) DO UPDATE SET outcome = ${stored(oncePartlyDone(outcome))} WHERE marker.outcome IS NULL`,
    ...COMMIT,
  );
}

/** Ends the session that runs the SQL, and settles. `pg_cancel_backend` would be lost between two statements. */
export async function terminate(session: Session, key: string, outcome: Outcome): Promise<void> {
  await session.ask(`SELECT pg_terminate_backend(pid) FROM ${holdersOf(key)}`);
  await settle(session, key, outcome);
}

export interface Marker {
  tableId: string;
  /** Whether a session has the attempt now. */
  isRunning: boolean;
  isCommitted: boolean;
  outcome?: Outcome;
}

/** Undefined if there is no table. The SQL may commit during this reading, so only an outcome is final. */
export async function readMarker(session: Session, key: string): Promise<Marker | undefined> {
  const read = `SELECT ${TABLE_ID}, EXISTS (SELECT FROM ${holdersOf(key)}), key, outcome
    FROM (SELECT ${literal(key)}::uuid AS wanted) AS attempt LEFT JOIN ${MARKERS} ON key = wanted`;
  const row = await session
    .ask(read)
    .catch((error: unknown) => (isTableMissing(error) ? undefined : Promise.reject(error)));
  if (!row) return undefined;
  const [tableId, isRunning, found, outcome] = row;
  return {
    tableId: String(tableId),
    isRunning: isRunning === 't',
    isCommitted: found === key,
    outcome: outcome ? outcomeSchema.parse(JSON.parse(outcome)) : undefined,
  };
}
