import { randomUUID } from 'node:crypto';
import type { RelatchClient } from '../../client/client.js';
import { followBackfill } from '../../client/follow.js';
import type { BackfillDocument, BackfillSummary } from '../../model/backfill/documents.js';
import { backfillWithCommands } from '../../model/backfill/documents.js';
import { errorInfo, Refusal } from '../../model/errors.js';
import { withCommands } from '../../model/remedies.js';
import type { Input } from '../../operations/table.js';
import { backfillProgress, backfillsText, type Reading } from '../backfill-text.js';
import type { Connection } from '../connection.js';
import { EXIT } from '../errors.js';
import type { Session } from '../session.js';
import { followRestarted, noteStalled, restartInterrupted } from './interrupted-dates.js';

type CreateOptions = Omit<Input<'previewBackfill'>, 'dag'> & { dryRun?: boolean; detach?: boolean };

export async function create(session: Session, dag: string, options: CreateOptions): Promise<void> {
  const { dryRun, detach, ...rest } = options;
  const request = { dag, ...rest };
  if (dryRun) {
    return session.reading(async (connection) => {
      const preview = await connection.client.call('previewBackfill', request);
      session.showBackfill(preview);
      await noteStalled(session, connection, preview);
    });
  }
  const requestId = randomUUID();
  await session.connected(async (connection) => {
    const warning = !connection.isTakeover && (await connection.client.call('previewBackfill', request)).warning;
    if (warning) session.output.note(`Warning: ${warning}`);
    const created = await connection.client
      .call('createBackfill', { ...request, requestId })
      .catch(async (error: unknown) => {
        throw await withResumeHint(session, connection, dag, error);
      });
    await carryOn(session, connection, created, detach);
  });
}

export async function resume(session: Session, dag: string, { detach }: { detach?: boolean }): Promise<void> {
  let resumed: BackfillSummary | undefined;
  await session.connected(async (connection) => {
    resumed ??= await connection.client.call('changeBackfill', { dag, action: 'resume' });
    await carryOn(session, connection, resumed, detach);
  });
}

export async function pause(session: Session, dag: string): Promise<void> {
  const document = await session.connected(async ({ client }) => {
    const { id } = await client.call('changeBackfill', { dag, action: 'pause' });
    return client.call('backfill', { dag, id });
  });
  report(session, document);
}

export async function cancel(session: Session, dag: string): Promise<void> {
  let requested: BackfillSummary | undefined;
  const document = await session.connected(async (connection) => {
    // After a change of engine this runs again, and must not cancel a backfill that was made meanwhile.
    requested = await connection.client.call('changeBackfill', { dag, action: 'cancel', id: requested?.id });
    session.wayBack = `The cancel request is stored. To wait for it: ${session.command('backfill', 'cancel', dag)}`;
    return follow(session, connection, requested);
  });
  report(session, document);
}

export async function list(session: Session, dag: string): Promise<void> {
  const listed = await session.reading(({ client }) => client.call('backfills', { dag }));
  session.output.result(listed, backfillsText(dag, listed.backfills));
}

export async function show(session: Session, dag: string, { id }: { id?: string }): Promise<void> {
  await session.reading(async (connection) => {
    const { client, recovers } = connection;
    const document = await client.call('backfill', { dag, id });
    const interrupted = !recovers && (await isInterrupted(client, document));
    session.showBackfill(document);
    if (interrupted) session.output.note(interruptedHint(session, dag));
    await noteStalled(session, connection, document);
  });
}

async function carryOn(session: Session, connection: Connection, backfill: BackfillSummary, detach = false) {
  const { client } = connection;
  const { dag, id } = backfill;
  const ways = session.waysToBackfill(dag);
  const cancelling = session.command('backfill', 'cancel', dag);
  session.wayBack = `Any jobs that were started are still running.\n${ways}\n  To cancel: ${cancelling}`;
  if (detach) {
    const document = await client.call('backfill', { dag, id });
    report(session, document);
    if (document.state === 'running') session.noteDetached(connection, ways);
    return noteStalled(session, connection, document);
  }
  const { note } = backfillWithCommands(session.command(), backfill);
  if (note) session.output.note(note);
  if (connection.isTakeover) await takeOver(client, backfill);
  const restarted = await restartInterrupted(session, connection, backfill);
  const document = await follow(session, connection, backfill);
  if (document.state === 'succeeded' || document.state === 'failed')
    await followRestarted(session, connection, restarted);
  report(session, document);
  await noteStalled(session, connection, document);
  if (document.state === 'failed' || document.state === 'cancelled') session.exitCode = EXIT.failed;
}

/** The backfill's execution died with the engine before this one. A pause made meanwhile stands. */
async function takeOver(client: RelatchClient, { dag, id }: BackfillSummary): Promise<void> {
  const latest = await client.call('backfillSummary', { dag });
  if (latest?.id !== id) return;
  if (latest.cancelling) await client.call('changeBackfill', { dag, action: 'cancel', id });
  else if (latest.state === 'running') await client.call('changeBackfill', { dag, action: 'resume', id });
}

function follow(session: Session, { client, waiting }: Connection, followed: BackfillSummary) {
  let first: Reading | undefined;
  const onProgress = (backfill: BackfillSummary) => {
    const latest = { backfill, at: Date.now() };
    first ??= latest;
    session.output.progress([backfillProgress(first, latest)]);
  };
  return followBackfill(client, followed, { ...waiting, onProgress });
}

function report(session: Session, document: BackfillDocument): void {
  const { dag, state, dates } = document;
  const { output } = session;
  session.showBackfill(document, (date) => date.state === 'failed' || date.leftFailed === true);
  const failed = dates.find((date) => date.state === 'failed');
  if (failed) output.note(`To see why a date failed: ${session.command('show', dag, failed.logicalDate)}`);
  if (document.reprocess === 'none' && dates.some(({ reason }) => reason === 'already_exists')) {
    output.note('Dates that already had a run were skipped. To run them too, give --reprocess failed or completed.');
  }
  if (state === 'paused') output.note(`To go on: ${session.command('backfill', 'resume', dag)}`);
}

async function withResumeHint(session: Session, { client, recovers }: Connection, dag: string, error: unknown) {
  const { name, message } = withCommands(session.command(), errorInfo(error));
  if (name !== 'AlreadyRunningBackfill' || recovers) return error;
  const active = await client.call('backfillSummary', { dag });
  if (!active || !(await isInterrupted(client, active))) return error;
  return new Refusal(name, `${message}\n${interruptedHint(session, dag)}`);
}

async function isInterrupted(client: RelatchClient, { state, execution }: BackfillSummary): Promise<boolean> {
  return state === 'running' && client.call('isDead', { execution });
}

function interruptedHint(session: Session, dag: string): string {
  return `The backfill was interrupted. To go on with it: ${session.command('backfill', 'resume', dag)}`;
}
