import * as z from 'zod';
import { type Answer, type JobPlan, ok, type StandInJob } from '../kit/stand-in.js';

export interface AirbyteJobRequest {
  connectionId: string;
  jobType: string;
}

export interface AirbytePlan extends JobPlan {
  /** @default 100 */
  rows?: number;
  /** @default 4096 */
  bytes?: number;
  /**
   * How much of its time the job spends `pending`. A submit then gets 200 with this job.
   * @default 0
   */
  pendingSeconds?: number;
  /**
   * Answer the submit with 409 `state-conflict`, and create the job this much later. With `Infinity` it never appears.
   * @default the job is created at once
   */
  appearsAfterSeconds?: number;
}

export type AirbyteJob = StandInJob<AirbyteJobRequest, AirbytePlan>;

export function problem(status: number, title: string, message: string): Answer {
  const fragment = title === 'state-conflict' ? '409-state-conflict' : title;
  const type = `https://reference.airbyte.com/reference/errors#${fragment}`;
  return { status, body: { status, type, title, detail: 'The request could not be completed.', data: { message } } };
}

export function statusWord(job: AirbyteJob, now: number): string {
  const isPending = job.state === 'running' && now < job.startedAt + (job.plan.pendingSeconds ?? 0) * 1000;
  return job.reportedStatus ?? (isPending ? 'pending' : job.state);
}

export function jobBody(job: AirbyteJob, now: number): object {
  const status = statusWord(job, now);
  const seconds = Math.floor(((job.endedAt ?? now) - job.startedAt) / 1000);
  return {
    jobId: BigInt(job.id),
    status,
    ...job.request,
    startTime: javaTime(job.startedAt),
    ...(job.endedAt !== undefined && { lastUpdatedAt: javaTime(job.endedAt) }),
    ...(status !== 'pending' && { duration: `PT${seconds}S` }),
    ...(job.state === 'succeeded' && { rowsSynced: job.plan.rows ?? 100, bytesSynced: job.plan.bytes ?? 4096 }),
  };
}

/** Java leaves out seconds that are zero. */
function javaTime(at: number): string {
  return new Date(at).toISOString().replace(/(:00)?\.\d+Z$/, 'Z');
}

const instant = z.iso.datetime({ precision: 0 }).transform(Date.parse).optional();
const querySchema = z.object({
  connectionId: z.string().optional(),
  jobType: z.string().optional(),
  status: z.string().optional(),
  createdAtStart: instant,
  createdAtEnd: instant,
  updatedAtStart: instant,
  updatedAtEnd: instant,
  orderBy: z
    .string()
    .regex(/^(createdAt|updatedAt)\|(ASC|DESC)$/)
    .default('createdAt|ASC'),
  limit: z.coerce.number().int().min(1).max(100).default(20),
  offset: z.coerce.number().int().min(0).default(0),
});

/** One page of `jobs`, which are oldest first. */
export function listing(jobs: readonly AirbyteJob[], search: URLSearchParams, url: string, now: number): Answer {
  const query = querySchema.safeParse(Object.fromEntries(search)).data;
  if (!query) return problem(400, 'bad-request', 'A parameter is malformed');
  const { connectionId, jobType, status, orderBy, limit, offset } = query;
  const updatedAt = (job: AirbyteJob) => job.endedAt ?? job.startedAt;
  const within = (at: number, from = -Infinity, to = Infinity) => from <= at && at <= to;
  const ordered = orderBy.startsWith('updatedAt') ? jobs.toSorted((a, b) => updatedAt(a) - updatedAt(b)) : jobs;

  // Stops at the end of the page, so that reading the newest job costs the same however many there are.
  const matches: AirbyteJob[] = [];
  for (let index = 0; index < ordered.length && matches.length < offset + limit; index++) {
    const job = ordered.at(orderBy.endsWith('DESC') ? -1 - index : index);
    if (!job || job.forgotten) continue;
    if ((jobType && job.request.jobType !== jobType) || (status && statusWord(job, now) !== status)) continue;
    if (!within(job.startedAt, query.createdAtStart, query.createdAtEnd)) continue;
    if (within(updatedAt(job), query.updatedAtStart, query.updatedAtEnd)) matches.push(job);
  }

  const data = matches.slice(offset).map((job) => jobBody(job, now));
  // As on the real server, links lose the order and the filters, and the last page has a `next` too.
  const link = (from: number) =>
    `${url}?${connectionId ? `connectionId=${connectionId}&` : ''}limit=${limit}&offset=${from}`;
  const next = data.length > 0 ? link(offset + limit) : '';
  return ok({ data, next, previous: offset > 0 ? link(Math.max(0, offset - limit)) : '' });
}
