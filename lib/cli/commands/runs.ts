import type { RelatchClient } from '../../client/client.js';
import { followRun } from '../../client/follow.js';
import { errorInfo } from '../../model/errors.js';
import type { RunKey } from '../../model/format/common.js';
import type { RunRequest } from '../../model/format/inputs.js';
import type { RunDocument } from '../../model/run/documents.js';
import { runWithCommands } from '../../model/run/documents.js';
import { typedRunId } from '../../model/run/ids.js';
import { isOver } from '../../model/run/states.js';
import { repeatedTimeNote } from '../../model/time/dates.js';
import type { FoundRuns, RunFilter } from '../../operations/queries/find-runs.js';
import type { RunsPage } from '../../operations/queries/listings.js';
import type { RunStart } from '../../operations/start.js';
import type { Connection } from '../connection.js';
import { EXIT } from '../errors.js';
import { runProgress, runsText } from '../run-text.js';
import type { Session } from '../session.js';
import { guestLogs } from './logs.js';

export async function run(session: Session, dag: string, options: RunRequest & { detach?: boolean }): Promise<void> {
  const { detach, ...request } = options;
  const { output } = session;
  let start: RunStart | undefined;
  let accepted: RunDocument | undefined;

  await session.connected(async (connection) => {
    const { client, waiting, isTakeover } = connection;
    start ??= await client.call('planStart', { dag, ...request });
    await noteRepeatedTime(session, client, dag, request.date);
    output.followedRun = `${dag} ${start.runId}`;
    const noteWayBack = (run: RunKey) => {
      const cancelling = session.command('cancel', dag, run.runId);
      session.wayBack = `Any jobs that were started are still running.\n${session.waysToRun(run)}\n  To cancel: ${cancelling}`;
    };
    // Until it is accepted, a start without a date may yet lose its id to another.
    if (accepted || request.date !== undefined) noteWayBack(accepted ?? start);
    else session.wayBack = `The run may have started. To find it: ${session.command('runs', dag)}`;

    if (!accepted && isTakeover && (await wasLost(client, start)))
      start = await client.call('planStart', { dag, ...start.input });
    accepted ??= await client.call('startRun', requestOf(start), waiting);
    noteWayBack(accepted);
    // Another start would give each task that has failed another try, which nobody asked for.
    if (isTakeover) await client.call('reviveRun', { dag, runId: accepted.runId });
    if (accepted.warning && !detach) output.note(`Warning: ${accepted.warning}`);
    const document = detach ? accepted : await follow(session, connection, { ...start, runId: accepted.runId });
    await showEnd(session, connection, document);
  });
}

/** Shows a run that has been followed to its end, or left to itself. */
export async function showEnd(session: Session, connection: Connection, document: RunDocument): Promise<void> {
  session.showRun(document);
  if (!isOver(document.state)) return session.noteDetached(connection, session.waysToRun(document));
  if (document.state === 'succeeded') return;
  session.exitCode = EXIT.failed;
  await connection.explainFailure?.(document);
  session.output.note(`To continue it: ${session.command('run', document.dag, '--date', document.runId)}`);
}

/** The same request starts the same execution, however often it is sent. */
const requestOf = ({ dag, input, requestId }: RunStart) => ({ dag, ...input, requestId });

/** Says which one is meant, if the user has typed a local time that a change of the clocks repeats. */
export async function noteRepeatedTime(
  session: Session,
  client: RelatchClient,
  dag: string,
  date?: string,
): Promise<void> {
  const found = (await client.call('deployment', {})).dags.find(({ id }) => id === dag);
  const note = found && date !== undefined && !typedRunId(date) && repeatedTimeNote(date, found.timeZone);
  if (note) session.output.note(note);
}

/** Whether a start died with the engine to which it was sent, before it had any effect. */
async function wasLost(client: RelatchClient, start: RunStart): Promise<boolean> {
  try {
    await client.call('startRun', requestOf(start));
    return false;
  } catch (error) {
    if (errorInfo(error).name === 'StartFailed') return true;
    throw error;
  }
}

export function follow(session: Session, connection: Connection, run: RunKey & { executionArn?: string }) {
  session.output.followedRun = `${run.dag} ${run.runId}`;
  let explained: string | undefined;
  const showLines = connection.isGuest ? guestLogs(connection.client, session.output) : undefined;
  const onProgress = async (document: RunDocument) => {
    await showLines?.(document);
    const wait = waitForPastIn(document);
    if (wait !== undefined && wait !== explained) await notePast(session, connection, document);
    explained = wait;
    session.output.progress(runProgress(runWithCommands(session.command(), document)));
  };
  return followRun(connection.client, run, { ...connection.waiting, onProgress });
}

function waitForPastIn({ tasks }: RunDocument): string | undefined {
  return Object.values(tasks).find(({ waiting }) => waiting?.reason === 'previous_run')?.waiting?.message;
}

/** Names the run at the head of the chain, if that needs a person: without one, the command would wait for ever. */
async function notePast(session: Session, { client, recovers }: Connection, waiting: RunDocument): Promise<void> {
  const previous = ({ dag, runId }: RunKey) => client.call('previousRun', { dag, date: runId });
  let head = await previous(waiting);
  while (head && waitForPastIn(head) !== undefined) head = await previous(head);
  if (!head || head.state === 'succeeded') return;
  const hasEnded = isOver(head.state);
  if (!hasEnded && (recovers || !(await client.call('isDead', { execution: head.execution })))) return;
  session.output.note(
    `Because of dependsOnPast this waits for the run of ${head.runId}, which ` +
      `${hasEnded ? `has ended as ${head.state}` : 'was interrupted'}. It goes on by itself once that is mended.\n` +
      `  To mend it, in another terminal: ${session.command('run', head.dag, '--date', head.runId)}`,
  );
}

export async function runs(session: Session, dag: string | undefined, options: Omit<RunFilter, 'dag'>): Promise<void> {
  const { limit, before, ...filter } = options;
  const isWholeDag = dag !== undefined && Object.keys(filter).length === 0;
  const found = await session.reading<RunsPage | FoundRuns>(({ client }) =>
    isWholeDag ? client.call('runs', { dag, limit, before }) : client.call('findRuns', { dag, ...options }),
  );
  session.output.result(found, runsText(found));
  if ('warning' in found && found.warning) session.output.note(`Warning: ${found.warning}`);
  if (!found.next) return;
  const flags = Object.entries({ ...filter, before: found.next }).flatMap(([flag, value]) => [`--${flag}`, `${value}`]);
  session.output.note(`For older runs: ${session.command('runs', ...(dag ? [dag] : []), ...flags)}`);
}

export async function show(
  session: Session,
  dag: string,
  date: string,
  options: { requests?: boolean },
): Promise<void> {
  await session.reading(async ({ client, recovers }) => {
    await noteRepeatedTime(session, client, dag, date);
    const document = await client.call('run', { dag, date, ...options });
    const interrupted =
      !recovers && !isOver(document.state) && (await client.call('isDead', { execution: document.execution }));
    session.showRun(document, await client.call('history', { dag, date: document.runId }));
    const continuing = session.command('run', dag, '--date', document.runId);
    if (interrupted)
      session.output.note(`The run was interrupted. To reconnect, which may try failed tasks again: ${continuing}`);
  });
}

export async function cancel(session: Session, dag: string, date: string): Promise<void> {
  const document = await session.connected(async (connection) => {
    await noteRepeatedTime(session, connection.client, dag, date);
    const requested = await connection.client.call('cancel', { dag, date });
    session.wayBack = `The cancel request is stored. To wait for it: ${session.command('cancel', dag, date)}`;
    return follow(session, connection, requested);
  });
  session.showRun(document);
}

export async function mark(session: Session, dag: string, date: string, task: string, state: 'succeeded' | 'failed') {
  const [document, { removed }] = await session.connected(async ({ client }) => {
    await noteRepeatedTime(session, client, dag, date);
    return [await client.call('mark', { dag, date, task, state }), await client.stack.findDagOrRemoved(dag)] as const;
  });
  session.showRun(document);
  if (!removed && (document.state === 'failed' || document.state === 'cancelled')) {
    session.output.note(`To continue the run: ${session.command('run', dag, '--date', document.runId)}`);
  }
}

export async function dismiss(session: Session, dag: string, date: string, { note }: { note?: string }) {
  const document = await session.connected(async ({ client }) => {
    await noteRepeatedTime(session, client, dag, date);
    return client.call('dismiss', { dag, date, note });
  });
  session.showRun(document);
}
