import type { RelatchClient, RunRequest, RunStart } from '../../client/client.js';
import { errorInfo } from '../../model/errors.js';
import type { RunDocument } from '../../model/run/documents.js';
import { isOver } from '../../model/run/states.js';
import type { Connection } from '../connection.js';
import { EXIT } from '../errors.js';
import { runProgress, runsText, runText } from '../run-text.js';
import type { Session } from '../session.js';

export async function run(session: Session, dag: string, options: RunRequest & { detach?: boolean }): Promise<void> {
  const { detach, ...request } = options;
  const { output } = session;
  let start: RunStart | undefined;

  await session.connected(async (connection) => {
    const { client, waiting } = connection;
    const again = start ? await requestAfterTakeover(client, start) : request;
    if (again || !start) start = await client.planStart(dag, again);
    const { logicalDate } = start;
    const continuing = session.command('run', dag, '--date', logicalDate);
    const cancelling = session.command('cancel', dag, logicalDate);
    session.wayBack = `Any jobs that were started are still running.\n  To reconnect: ${continuing}\n  To cancel:    ${cancelling}`;

    const accepted = await client.startRun(start, waiting);
    if (accepted.warning && !detach) output.note(`Warning: ${accepted.warning}`);
    const document = detach ? accepted : await follow(session, connection, start);
    output.result(document, runText(document));
    if (detach && !isOver(document.state)) return session.noteDetached(connection, continuing);
    if (document.state === 'succeeded') return;
    session.exitCode = EXIT.failed;
    await connection.explainFailure?.(document);
    output.note(`To continue it: ${continuing}`);
  });
}

/**
 * What to ask of the engine that replaced the one to which `start` was sent, if anything.
 * A rerun that took effect must not be asked for again, nor a run that ended be given another start.
 */
async function requestAfterTakeover(client: RelatchClient, start: RunStart): Promise<RunRequest | undefined> {
  try {
    const { state, stopping } = await client.startRun(start);
    return isOver(state) || stopping ? undefined : { date: start.logicalDate };
  } catch (error) {
    if (errorInfo(error).name === 'StartFailed') return start.input;
    throw error;
  }
}

function follow(session: Session, { client, waiting }: Connection, run: Parameters<RelatchClient['followRun']>[0]) {
  const onProgress = (document: RunDocument) => session.output.progress(runProgress(document));
  return client.followRun(run, { ...waiting, onProgress });
}

export async function runs(session: Session, dag: string, page: { limit?: number; before?: string }): Promise<void> {
  const found = await session.connected(({ client }) => client.runs(dag, page));
  session.output.result(found, runsText(found));
  if (found.next) session.output.note(`For older runs: ${session.command('runs', dag, '--before', found.next)}`);
}

export async function show(session: Session, dag: string, date: string): Promise<void> {
  await session.connected(async ({ client, recovers }) => {
    const document = await client.run(dag, date);
    const interrupted = !recovers && !isOver(document.state) && (await client.isDead(document.execution));
    session.output.result(document, runText(document));
    const continuing = session.command('run', dag, '--date', document.logicalDate);
    if (interrupted) session.output.note(`The run was interrupted. To reconnect: ${continuing}`);
  });
}

export async function cancel(session: Session, dag: string, date: string): Promise<void> {
  const document = await session.connected(async (connection) => {
    const requested = await connection.client.cancelRun(dag, date);
    session.wayBack = `The cancel request is stored. To wait for it: ${session.command('cancel', dag, date)}`;
    return follow(session, connection, requested);
  });
  session.output.result(document, runText(document));
}

export async function mark(session: Session, dag: string, date: string, task: string, state: 'succeeded' | 'failed') {
  const document = await session.connected(({ client }) => client.mark(dag, date, task, state));
  session.output.result(document, runText(document));
  if (document.state === 'failed' || document.state === 'cancelled') {
    session.output.note(`To continue the run: ${session.command('run', dag, '--date', document.logicalDate)}`);
  }
}
