import { errorInfo } from '../../model/errors.js';
import type { LogPage, LogPlace } from '../../model/format/logs.js';
import { awsClients, awsFailure } from '../kit/aws.js';

const clientIn = awsClients(
  () => import('./sdk.js'),
  (sdk, options) => new sdk.CloudWatchLogsClient({ ...options, maxAttempts: 5 }),
);

/** A page may be empty before the end, so the next ones are tried. The caller goes on from there. */
const MOST_EMPTY_PAGES = 5;

export interface Reading {
  cursor?: string;
  limit?: number;
  /** In epoch milliseconds. Without an end, a busy stream never has a last page. */
  startTime?: number;
  endTime: number;
}

type Lines = Pick<LogPage, 'lines' | 'newer' | 'older' | 'isAtEnd'>;

/** One page of a stream, of at most 1 MB. */
export async function readLines(place: LogPlace, reading: Reading, signal: AbortSignal): Promise<Lines> {
  const isBackwards = reading.cursor === 'end' || reading.cursor?.startsWith('b/') === true;
  const first = await readPage(place, reading, isBackwards, signal);
  let page = first;
  for (let pages = 1; page.lines.length === 0 && !page.isAtEnd && pages < MOST_EMPTY_PAGES; pages++) {
    page = await readPage(place, { ...reading, cursor: isBackwards ? page.older : page.newer }, isBackwards, signal);
  }
  return { ...page, ...(isBackwards ? { newer: first.newer } : { older: first.older }) };
}

async function readPage(
  place: LogPlace,
  reading: Reading,
  isBackwards: boolean,
  abortSignal: AbortSignal,
): Promise<Lines> {
  const { group: logGroupName, stream: logStreamName, mark = '' } = place;
  const { cursor, ...bounds } = reading;
  const nextToken = cursor === 'end' ? undefined : cursor;
  const { sdk, client } = await clientIn(place.region);
  const input = { logGroupName, logStreamName, nextToken, startFromHead: !isBackwards, ...bounds };
  try {
    const reply = await client.send(new sdk.GetLogEventsCommand(input), { abortSignal });
    const { events = [], nextForwardToken: newer, nextBackwardToken: older } = reply;
    const lines = events.flatMap(({ timestamp = 0, message = '' }) =>
      message.startsWith(mark)
        ? [{ at: new Date(timestamp).toISOString(), text: message.slice(mark.length).replace(/\n$/, '') }]
        : [],
    );
    return { lines, newer, older, isAtEnd: (isBackwards ? older : newer) === nextToken };
  } catch (error) {
    // A stream is made only when its container starts, and goes with its group's retention.
    if (errorInfo(error).name === 'ResourceNotFoundException') return { lines: [], isAtEnd: true };
    const rights = `Relatch may not read the log group ${logGroupName}. Call logGroup.grantRead(relatch).`;
    throw awsFailure('CloudWatch Logs', error, rights);
  }
}
