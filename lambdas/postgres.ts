import { handoverSchema } from '../lib/connectors/postgres/handover.js';
import { readyTable } from '../lib/connectors/postgres/marker-table.js';
import { runSql } from '../lib/connectors/postgres/run.js';
import { withSession } from '../lib/connectors/postgres/session.js';
import { errorInfo } from '../lib/model/errors.js';
import { SECOND } from '../lib/model/time/time.js';

export async function handler(given: unknown): Promise<void> {
  const event = handoverSchema.parse(given);
  const { server } = event;
  if (event.op === 'check') {
    return void (await withSession(server, AbortSignal.timeout(20 * SECOND), (session) => readyTable(session, server)));
  }
  // Only the message is logged: an error's other fields may quote the SQL and its rows.
  await runSql(event).catch((error: unknown) =>
    console.warn(`Job ${event.key} was interrupted: ${errorInfo(error).message}`),
  );
}
