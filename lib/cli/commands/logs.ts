import type { RelatchClient } from '../../client/client.js';
import { logPages, type WantedLog } from '../../client/log-pages.js';
import type { RunDocument } from '../../model/run/documents.js';
import type { Output } from '../output.js';
import type { Session } from '../session.js';

export async function logs(session: Session, wanted: WantedLog): Promise<void> {
  const { output } = session;
  const lines = output.list<{ text: string }>('lines', ({ text }) => text);
  // A command whose engine has ended reads the log again from the next one.
  const shown = new Map<number | null, number>();
  const last = await session.reading(async ({ client }) => {
    const read = new Map<number | null, number>();
    let attempt = wanted.attempt ?? null;
    for await (const page of logPages(client, wanted)) {
      if (attempt !== null && page.attempt !== attempt) output.note(`Attempt ${page.attempt}:`);
      attempt = page.attempt;
      const before = read.get(attempt) ?? 0;
      const isRead = await lines.add(page.lines.slice(Math.max(0, (shown.get(attempt) ?? 0) - before)));
      read.set(attempt, before + page.lines.length);
      shown.set(attempt, Math.max(shown.get(attempt) ?? 0, before + page.lines.length));
      if (!isRead) break;
    }
    return attempt;
  });
  lines.end();
  if (last === null) output.note('The task has begun no attempt.');
  else if (!shown.get(last)) output.note(`Attempt ${last} has printed nothing.`);
}

/**
 * Shows the lines of a run's tasks as they come, for a command that is the guest of another's engine. An engine shows
 * them in its own command. Call the result with each reading of the run.
 */
export function guestLogs(client: RelatchClient, output: Output): (run: RunDocument) => Promise<void> {
  const cursors = new Map<string, string | undefined>();
  const complete = new Set<string>();
  return async ({ dag, runId: date, startedAt, tasks }) => {
    for (const [task, { attempts }] of Object.entries(tasks)) {
      for (const { number: attempt, endedAt, hasLog } of attempts) {
        const id = `${task} ${attempt}`;
        if (!hasLog || complete.has(id) || (endedAt !== null && endedAt < startedAt)) continue;
        for (let isAtEnd = false; !isAtEnd; ) {
          const page = await client.call('logs', { dag, date, task, attempt, cursor: cursors.get(id) });
          for (const { text } of page.lines) output.print(`[${task}] ${text}`);
          cursors.set(id, page.newer);
          isAtEnd = page.isAtEnd;
          if (isAtEnd && page.isComplete) complete.add(id);
        }
      }
    }
  };
}
