import { randomUUID } from 'node:crypto';
import { followTask } from '../../client/follow.js';
import { EXIT } from '../errors.js';
import type { Session } from '../session.js';
import { follow, noteRepeatedTime } from './runs.js';

// Each command keeps one request id, because it is sent again if the local engine that it was using ends.

export async function retry(
  session: Session,
  dag: string,
  date: string,
  task: string,
  { detach }: { detach?: boolean },
) {
  const requestId = randomUUID();
  await session.connected(async (connection) => {
    await noteRepeatedTime(session, connection.client, dag, date);
    const accepted = await connection.client.call('retry', { dag, date, task, requestId });
    const showing = session.command('show', dag, accepted.runId);
    session.wayBack = `The retry is stored, and any jobs that were started are still running. To see them: ${showing}`;
    const document = detach ? accepted : await follow(session, connection, accepted);
    session.showRun(document);
    if (detach) return session.noteDetached(connection, session.waysToRun(accepted));
    if (document.state === 'succeeded') return;
    session.exitCode = EXIT.failed;
    await connection.explainFailure?.(document);
  });
}

export async function cancelTask(session: Session, dag: string, date: string, task: string): Promise<void> {
  const requestId = randomUUID();
  await session.connected(async (connection) => {
    const { client, waiting } = connection;
    await noteRepeatedTime(session, client, dag, date);
    const accepted = await client.call('cancel', { dag, date, task, requestId });
    session.wayBack = `The cancel request is stored. To see it: ${session.command('show', dag, accepted.runId)}`;
    const document = await followTask(client, accepted, task, waiting);
    session.showRun(document);
    if (document.state === 'running' && !connection.recovers) {
      session.noteDetached(connection, session.waysToRun(accepted));
    }
  });
}
