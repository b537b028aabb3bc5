import { setTimeout as pause } from 'node:timers/promises';
import type { LogPage } from '../model/format/logs.js';
import { SECOND } from '../model/time/time.js';
import type { RelatchClient } from './client.js';

export interface WantedLog {
  dag: string;
  date: string;
  task: string;
  attempt?: number;
  /** Waits for more lines until the attempt is over or, if none is named, until the task is. */
  follow?: boolean;
}

/** An attempt's log from its start, a page at a time. */
export async function* logPages(client: RelatchClient, { follow, ...wanted }: WantedLog): AsyncGenerator<LogPage> {
  let { attempt } = wanted;
  for (let cursor: string | undefined; ; ) {
    const page = await client.call('logs', { ...wanted, attempt, cursor });
    yield page;
    [attempt, cursor] = [page.attempt ?? attempt, page.newer ?? cursor];
    if (!page.isAtEnd) continue;
    const awaitsAnother = page.goesOn && wanted.attempt === undefined;
    if (!follow || (page.isComplete && !awaitsAnother)) return;
    const latest = page.isComplete ? (await client.call('logs', { ...wanted, limit: 1 })).attempt : null;
    if (attempt !== undefined && latest !== null && latest > attempt) [attempt, cursor] = [attempt + 1, undefined];
    // CloudWatch allows an account few reads a second.
    else await pause(client.stack.embedded ? SECOND / 4 : 2 * SECOND);
  }
}
