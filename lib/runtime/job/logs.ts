import { readSecrets } from '../../connectors/code/secrets.js';
import { readLines } from '../../connectors/logs/read.js';
import { isItem, itemId } from '../../model/dag/ids.js';
import { hasLog } from '../../model/dag/kinds.js';
import { findSpec } from '../../model/dag/manifest.js';
import { errorInfo, Refusal, refusal } from '../../model/errors.js';
import type { PastAttempt } from '../../model/format/attempt.js';
import { ENGINE_VARIABLE } from '../../model/format/code.js';
import type { LogPage, LogPlace, LogsRequest } from '../../model/format/logs.js';
import type { TaskRecord } from '../../model/format/task-record.js';
import { Hider } from '../../model/hiding.js';
import { remedy } from '../../model/remedies.js';
import { isMapped } from '../../model/run/nodes.js';
import { isOver } from '../../model/run/states.js';
import { MINUTE, SECOND } from '../../model/time/time.js';
import { getCodeClaim } from '../../store/code-claims.js';
import { readNamedTask, requireRun } from '../../store/views.js';
import { secretReader, type VendorContext } from './vendors.js';

/** ECS sends lines every five seconds, and CloudWatch takes a moment to show them. */
const ARRIVAL_TIME = 15 * SECOND;

/** A page of one attempt's lines. Where they are comes from the table, so a caller can reach no other log. */
export async function readLogPage(context: VendorContext, request: LogsRequest): Promise<LogPage> {
  const { table, now } = context;
  const run = await requireRun(table, request);
  const { stored: task, state } = await readNamedTask(table, run, request.task);
  if (isMapped(run, request.task) && !isItem(request.task)) {
    const first = remedy('For that of the first', 'showLog', { ...run, task: itemId(request.task, 0) });
    throw refusal('InvalidInput', `Task "${request.task}" is mapped, and each of its items has its own log.`, first);
  }
  const hasEnded = isOver(state);
  const attempt = findAttempt(task, request, hasEnded);
  const place = attempt && (attempt.log ?? (await placeInClaim(context, attempt)));
  if (!place) checkHasLogs(context, request);
  if (!attempt) return { attempt: null, lines: [], isAtEnd: true, isComplete: hasEnded, goesOn: !hasEnded };

  const endedAt = attempt.outcome && (attempt.noticedAt ?? attempt.endedAt ?? attempt.startedAt);
  const lag = process.env[ENGINE_VARIABLE] ? 0 : ARRIVAL_TIME;
  const progress = {
    attempt: attempt.number,
    isComplete: endedAt === undefined ? hasEnded : now() >= endedAt + lag,
    goesOn: !hasEnded || attempt.number < (task?.attempt?.number ?? 0),
  };
  if (!place) return { ...progress, lines: [], isAtEnd: true };

  const hider = await hiderFor(context, place);
  const during = place.mark && { startTime: attempt.startedAt - MINUTE, endTime: (endedAt ?? now()) + MINUTE };
  const { cursor, limit } = request;
  const page = await readLines(place, { cursor, limit, endTime: now() + MINUTE, ...during }, context.signal);
  return { ...progress, ...page, lines: page.lines.map(({ at, text }) => ({ at, text: hider.hide(text) })) };
}

function findAttempt(task: TaskRecord | undefined, request: LogsRequest, hasEnded: boolean): PastAttempt | undefined {
  const attempts = [...(task?.earlier ?? []), ...(task?.attempt ? [task.attempt] : [])];
  if (request.attempt === undefined) return attempts.at(-1);
  const found = attempts.find(({ number }) => number === request.attempt);
  if (found || (!hasEnded && request.attempt === (attempts.at(-1)?.number ?? 0) + 1)) return found;
  const known = attempts.map(({ number }) => number).join(', ') || 'none';
  throw new Refusal('InvalidInput', `Task "${request.task}" has no attempt ${request.attempt}. It has: ${known}.`);
}

/** On Lambda, the stream is known only once the code has begun. The task's record learns it at its next poll. */
async function placeInClaim({ table }: VendorContext, { jobId, outcome }: PastAttempt): Promise<LogPlace | undefined> {
  return jobId === undefined || outcome ? undefined : (await getCodeClaim(table, jobId))?.log;
}

function checkHasLogs({ deployment }: VendorContext, { dag, task }: LogsRequest): void {
  const connector = findSpec(deployment.dag(dag), task)?.connector;
  if (connector === undefined || hasLog(connector)) return;
  const message = `Task "${task}" runs no code of yours, so Relatch has no log of it. Its job's page has the vendor's own.`;
  throw new Refusal('InvalidInput', message);
}

/** No line is shown unless all the secrets can be read, which the readers' function cannot. */
async function hiderFor(context: VendorContext, { secrets }: LogPlace): Promise<Hider> {
  const values = await readSecrets(secrets, secretReader(context.secrets)).catch((error: unknown) => {
    const why = `Only an operator can read this log, since the task's secrets must be read to hide them in it.`;
    throw new Refusal('InvalidInput', `${why} ${errorInfo(error).message}`);
  });
  return new Hider(values);
}
