import { readFileSync } from 'node:fs';
import { errorInfo, isRefusalName, Refusal } from '../../model/errors.js';
import { jsonObject } from '../../model/format/common.js';
import { type JsonObject, jsonBytes } from '../../model/json.js';
import type { KeptEventsPage } from '../../operations/events.js';
import { EXIT } from '../errors.js';
import type { Session } from '../session.js';
import { indented } from '../text.js';
import { follow, showEnd } from './runs.js';

/** EventBridge's own limit. */
const EVENT_BYTES = 1024 * 1024;

function readEvent(file: string): JsonObject {
  const refuse = (why: string) =>
    new Refusal('InvalidInput', `--event ${why}. Give a file that holds one event as JSON.`);
  if (file.startsWith('{')) throw refuse('takes the name of a file, or - for standard input');
  let parsed: unknown;
  try {
    parsed = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file === '-' ? 0 : file)));
  } catch (error) {
    throw refuse(`${file} cannot be read as JSON in UTF-8 (${errorInfo(error).message})`);
  }
  const event = jsonObject.safeParse(parsed).data;
  if (!event) throw refuse(`${file} holds no JSON object`);
  if (jsonBytes(event) <= EVENT_BYTES) return event;
  throw new Refusal('LimitExceeded', `The event is over EventBridge's limit of ${EVENT_BYTES} bytes.`);
}

export async function runOnEvent(session: Session, dag: string, file: string, detach = false): Promise<void> {
  const event = readEvent(file);
  await session.connected(async (connection) => {
    const { client } = connection;
    const { isNew, ...run } = await client.call('giveEvent', { dag, event });
    session.wayBack = `Any jobs that were started are still running.\n${session.waysToRun(run)}`;
    if (!isNew) {
      session.output.note(`The event already has its run, ${run.runId}.`);
      await client.call('reviveRun', run);
    }
    const document = detach
      ? await client.call('run', { dag, date: run.runId })
      : await follow(session, connection, run);
    await showEnd(session, connection, document);
  });
}

export async function listEvents(
  session: Session,
  dag: string,
  page: { limit?: number; after?: string },
): Promise<void> {
  const found = await session.reading(({ client }) => client.call('keptEvents', { dag, ...page }));
  session.output.result(found, keptText(dag, found));
  if (found.next) session.output.note(`For more: ${session.command('events', 'list', dag, '--after', found.next)}`);
  if (found.events.length > 0) session.output.note(`Once that is mended: ${session.command('events', 'replay', dag)}`);
}

function keptText(dag: string, { events }: KeptEventsPage): string {
  const lines = events.flatMap(({ id, error }) => [id, indented(`${error.name}: ${error.message}`, 2)]);
  return lines.join('\n') || `No events of ${dag} are kept.`;
}

/** Without an id, every kept event of the dag, oldest first. One that is refused again holds up no other. */
export async function settleEvents(
  session: Session,
  action: 'replay' | 'discard',
  dag: string,
  id?: string,
): Promise<void> {
  const events: { id: string; runId?: string | null; error?: string }[] = [];
  await session.connected(async ({ client }) => {
    const settle = async (id: string) => ({ id, runId: (await client.call('settleEvent', { dag, id, action })).runId });
    if (id !== undefined) return void events.push(await settle(id));
    for (let after: string | null | undefined; after !== null; ) {
      const page = await client.call('keptEvents', { dag, after });
      for (const kept of page.events)
        events.push(await settle(kept.id).catch((error: unknown) => refusedAgain(kept.id, error)));
      after = page.next;
    }
  });
  const unstarted = action === 'discard' ? 'discarded' : 'dropped, as the dag no longer starts on it';
  const lines = events.map(({ id, runId, error }) => `${id}: ${error ?? (runId ? `has the run ${runId}` : unstarted)}`);
  session.output.result({ events }, lines.join('\n') || `No events of ${dag} are kept.`);
  if (events.some(({ error }) => error)) session.exitCode = EXIT.failed;
}

function refusedAgain(id: string, error: unknown) {
  const { name, message } = errorInfo(error);
  if (!isRefusalName(name)) throw error;
  return { id, error: `still kept. ${name}: ${message}` };
}
