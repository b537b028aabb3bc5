import { type ErrorInfo, errorInfo } from '../../model/errors.js';
import { SECOND } from '../../model/time/time.js';
import { scriptFailure } from './errors.js';
import { LONGEST_SQL_SECONDS, type SqlRun } from './handover.js';
import { beginWithMarker, commitMarkerFirst, commitWithMarker, settle, terminate } from './markers.js';
import { failed } from './outcome.js';
import { FirstRows } from './rows.js';
import { type Script, scriptOf } from './script.js';
import { ROW_TOO_LARGE, type Session, withSession } from './session.js';

// The Postgres function's work. It may die anywhere, or run twice at once: only the marker says what became of the SQL.

/** A task's own timeout comes first. This ends a sensor's query, and SQL that nobody waits for, before Lambda ends the function. */
const RUNNING_TIME = (LONGEST_SQL_SECONDS + 30) * SECOND;
const REPORTING_TIME = 25 * SECOND;

const TOO_LONG: ErrorInfo = {
  name: 'TaskTimedOut',
  message: `The SQL ran for over ${LONGEST_SQL_SECONDS} seconds, which is the longest that it may.`,
};

/** Throws if the attempt is left with no outcome. The job function then has the SQL sent again. */
export async function runSql(run: SqlRun): Promise<void> {
  const timeUp = AbortSignal.timeout(RUNNING_TIME);
  let failure: ErrorInfo | undefined;
  try {
    await withSession(run.server, timeUp, async (session) => {
      failure = await runScript(session, run);
      if (!failure) return;
      await session.ask('ROLLBACK');
      await settle(session, run.key, failed(failure));
    });
  } catch (error) {
    // These would only happen again. Their session is gone, so another stores the outcome.
    const cause = failure ?? (timeUp.aborted ? TOO_LONG : errorInfo(error).name === ROW_TOO_LARGE && errorInfo(error));
    if (!cause) throw error;
    await withSession(run.server, AbortSignal.timeout(REPORTING_TIME), (session) =>
      terminate(session, run.key, failed(cause)),
    );
  }
}

/** Gives the script's error, if it has one of its own. */
async function runScript(session: Session, run: SqlRun): Promise<ErrorInfo | undefined> {
  const { key, sql, transaction } = run;
  const { statements, isolation } = scriptOf(sql, transaction);
  const isOurs = transaction ? await beginWithMarker(session, run, isolation) : await commitMarkerFirst(session, run);
  if (!isOurs) return undefined;

  let outcome = new FirstRows().success(0);
  let running: Script['statements'][number] | undefined;
  try {
    for (running of statements) {
      const rows = new FirstRows();
      outcome = rows.success(await session.stream(running.text, rows.add));
    }
    running = undefined;
    await (transaction ? commitWithMarker : settle)(session, key, outcome);
    return undefined;
  } catch (error) {
    return scriptFailure(error, running) ?? Promise.reject(error);
  }
}
