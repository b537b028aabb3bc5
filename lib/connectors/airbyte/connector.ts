import { type Busy, defineConnector, type JobRef, type Submitted } from '../connector.js';
import { ConnectorError, lasting } from '../connector-error.js';
import { checkEach } from '../kit/check.js';
import type { Reply } from '../kit/http.js';
import { rethrowInDoubt } from '../kit/http-errors.js';
import {
  type AirbyteCall,
  type AirbyteJob,
  allJobs,
  bodyOf,
  errorOf,
  get,
  jobSchema,
  listJobs,
  newestJob,
  problemSchema,
  readUsableConnection,
  signedIn,
} from './api.js';
import { type AirbyteCredentials, credentialsSchema } from './credentials.js';
import { type AirbyteSyncOptions, CONNECTION_ID_HELP, isConnectionId, optionsSchema } from './options.js';
import { isJobOver, isKnownActive, statusOf } from './status.js';
import { airbyteWebhook } from './webhook.js';

export type { AirbyteSyncOptions };

export interface AirbyteRequest extends AirbyteSyncOptions {
  workspaceId?: string;
  /** The connection's newest job before the submit. Ours has a higher id, which holds whatever the clocks say. */
  afterJobId: string;
}

/** Runs one sync of an Airbyte connection. */
export const airbyteConnector = defineConnector<AirbyteSyncOptions, AirbyteRequest, AirbyteCredentials>({
  name: 'airbyte',
  sampleOutput: { rowsSynced: 1, bytesSynced: 1 },
  options: optionsSchema,
  credentials: credentialsSchema,
  // Airbyte itself gives up waiting for the job after 60 s, without withdrawing the request.
  lagSeconds: 120,
  turn: ({ connectionId }) => connectionId,
  webhook: airbyteWebhook,

  async prepare(options, call) {
    const { workspaceId } = await readUsableConnection(call, filledId(options));
    const newest = await newestJob(call, options.connectionId);
    const request = { ...options, ...(workspaceId && { workspaceId }), afterJobId: newest?.jobId ?? '0' };
    return newest && !isJobOver(newest) ? { ...busy(request, call, newest), request } : { kind: 'ready', request };
  },

  async submit(request, call) {
    const json = { connectionId: request.connectionId, jobType: 'sync' };
    const reply = await signedIn(call, (send) => send('POST', '/jobs', { json }));
    if (reply.status === 409) return settleConflict(reply, request, call);
    // While a job is pending or queued, Airbyte answers 200 with that job, whoever started it.
    const job = bodyOf(reply, jobSchema);
    return mayBeOurs(job, request) ? { kind: 'started', job: refOf(job, request, call) } : busy(request, call, job);
  },

  async status({ id, request }, call) {
    const job = await lookUp(id, request.connectionId, call);
    if (job) return statusOf(job, request.minRows);
    return { state: 'lost', message: `Airbyte no longer lists job ${id} on connection ${request.connectionId}.` };
  },

  // A DELETE stops whatever runs on the job's connection, so each one directly follows a read that shows this job running.
  async cancel({ id, request }, call) {
    const reply = await signedIn(call, async (send) => {
      const read = await send('GET', `/jobs/${id}`);
      if (!read.ok) return read;
      const job = read.parse(jobSchema);
      if (isJobOver(job) || job.connectionId !== request.connectionId) return read;
      // A status that we do not know may be a final one.
      if (!isKnownActive(job) && (await newestJob(call, job.connectionId))?.jobId !== id) return read;
      return send('DELETE', `/jobs/${id}`);
    });
    // 409 says that the job is not running.
    if (reply.status !== 409) bodyOf(reply, jobSchema);
  },

  async find(request, call) {
    const found = new Map<string, JobRef>();
    for await (const job of allJobs(call, request.connectionId)) {
      if (!isNewer(job, request)) break;
      if (mayBeOurs(job, request)) found.set(job.jobId, refOf(job, request, call));
    }
    return [...found.values()].reverse();
  },

  async check(call, tasks) {
    const ids = tasks.map(({ connectionId }) => connectionId).filter(isConnectionId);
    if (ids.length === 0) await listJobs(call, { limit: 1 });
    await checkEach(ids, (id) => readUsableConnection(call, id));
  },
});

/** The schema lets templates through, and so also a filled-in value that looks like one. */
function filledId({ connectionId }: AirbyteSyncOptions): string {
  if (isConnectionId(connectionId)) return connectionId;
  throw lasting('InvalidInput', `connectionId: ${CONNECTION_ID_HELP}`);
}

function isNewer(job: AirbyteJob, request: AirbyteRequest): boolean {
  return BigInt(job.jobId) > BigInt(request.afterJobId);
}

/** When a stream's refresh is waiting, Airbyte carries out a request for a sync as a refresh, which syncs every stream. */
function mayBeOurs(job: AirbyteJob, request: AirbyteRequest): boolean {
  return ['sync', 'refresh'].includes(job.jobType) && isNewer(job, request);
}

function refOf(job: AirbyteJob, { workspaceId, connectionId }: AirbyteRequest, call: AirbyteCall): JobRef {
  const { webUrl } = call.credentials;
  if (!webUrl || !workspaceId) return { id: job.jobId };
  const page = `${webUrl}/workspaces/${encodeURIComponent(workspaceId)}/connections/${connectionId}/timeline`;
  // The page ignores jobId without openLogs.
  return { id: job.jobId, url: `${page}?jobId=${job.jobId}&openLogs=true` };
}

function busy(request: AirbyteRequest, call: AirbyteCall, job: AirbyteJob | undefined): Busy {
  const { connectionId, ifRunning = 'wait' } = request;
  const work = job ? `${job.jobType} job ${job.jobId}` : 'another job';
  return {
    kind: 'busy',
    job: job && refOf(job, request, call),
    action: ifRunning === 'attach' && job?.jobType !== 'sync' ? 'wait' : ifRunning,
    error: {
      name: 'ConnectionBusy',
      message: `Airbyte connection ${connectionId} is busy with ${work}. Let it end or cancel it in Airbyte; ifRunning sets what the task does meanwhile.`,
    },
  };
}

async function settleConflict(
  reply: Reply,
  request: AirbyteRequest,
  call: AirbyteCall & { resend: boolean },
): Promise<Submitted> {
  const problem = reply.match(problemSchema);
  if (problem?.title !== 'try-again-later') {
    // A disabled connection and a job that is slow to appear get the very same reply.
    await readUsableConnection(call, request.connectionId).catch((error: unknown) => {
      if (error instanceof ConnectorError && error.name === 'ConnectionDisabled') throw error;
    });
    throw errorOf(reply);
  }

  const newest = await newestJob(call, request.connectionId).catch(call.resend ? rethrowInDoubt : () => undefined);
  // The job in the way may come from our earlier send. Waiting it out would then run the sync twice, so `find` decides.
  if (call.resend && newest && mayBeOurs(newest, request)) throw errorOf(reply);
  const running = newest && !isJobOver(newest) ? newest : undefined;
  const said = problem.data?.message ?? problem.title;
  if (running || /already running/i.test(said)) return busy(request, call, running);
  throw new ConnectorError('VendorUnavailable', `Airbyte cannot start a sync of ${request.connectionId} now: ${said}`, {
    noEffect: true,
  });
}

/** A purged job is answered like a lack of rights or a conflict, so only its connection's whole list shows it is gone. */
async function lookUp(id: string, connectionId: string, call: AirbyteCall): Promise<AirbyteJob | undefined> {
  const reply = await get(call, `/jobs/${id}`);
  if (![403, 404, 409].includes(reply.status)) {
    const job = bodyOf(reply, jobSchema);
    // An installation that was rebuilt gives out the same ids again.
    if (job.connectionId === connectionId) return job;
  }
  for await (const job of allJobs(call, connectionId)) if (job.jobId === id) return job;
  return undefined;
}
