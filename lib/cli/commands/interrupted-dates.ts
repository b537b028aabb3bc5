import type { BackfillDocument, BackfillSummary } from '../../model/backfill/documents.js';
import type { RunKey } from '../../model/format/common.js';
import { isOver } from '../../model/run/states.js';
import type { Connection } from '../connection.js';
import { EXIT } from '../errors.js';
import type { Session } from '../session.js';
import { follow } from './runs.js';

// A backfill leaves a date that has an open run to that run. Where no sweeper restarts a run that was killed, nothing
// would ever finish that date, and under `dependsOnPast` the next date would wait for it for ever.

/** Restarts the killed runs in a backfill's range that are not its own, and gives them. */
export async function restartInterrupted(
  session: Session,
  { client, recovers }: Connection,
  backfill: BackfillSummary,
) {
  if (recovers || backfill.state !== 'running') return [];
  const { dag, from, to } = backfill;
  const restarted: RunKey[] = [];
  for (const run of await client.call('unfinishedRuns', { dag, from, to })) {
    const isQueued = run.state === 'pending';
    if (run.backfill || !(isQueued || (await client.call('isDead', { execution: run.execution?.arn })))) continue;
    if (!isQueued) session.output.note(`The run for ${run.runId} was interrupted, and is restarted.`);
    await client.call('reviveRun', { dag, runId: run.runId });
    // A paused dag holds its queued runs for as long as it is paused.
    if (!isQueued) restarted.push({ dag: run.dag, runId: run.runId });
  }
  return restarted;
}

/** Follows restarted runs to their end. They are not the backfill's, so only the exit code tells of one that fails. */
export async function followRestarted(session: Session, connection: Connection, runs: RunKey[]) {
  for (const run of runs) {
    const { state } = await follow(session, connection, run);
    if (state === 'succeeded') continue;
    session.exitCode = EXIT.failed;
    const showing = session.command('show', run.dag, run.runId);
    session.output.note(`The restarted run for ${run.runId} ended as ${state}. To see why: ${showing}`);
  }
}

/** Says how to go on with each date that was left to a run which nothing is moving. */
export async function noteStalled(session: Session, { client, recovers }: Connection, backfill: BackfillDocument) {
  if (recovers) return;
  for (const { logicalDate } of backfill.dates.filter(({ reason }) => reason === 'in_flight')) {
    const run = await client.call('run', { dag: backfill.dag, date: logicalDate });
    if (isOver(run.state) || (run.state === 'running' && !(await client.call('isDead', { execution: run.execution }))))
      continue;
    const continuing = session.command('run', backfill.dag, '--date', logicalDate);
    const stalled = run.state === 'pending' ? 'is queued' : 'was interrupted';
    session.output.note(`The run for ${logicalDate} ${stalled}. To go on with it: ${continuing}`);
  }
}
