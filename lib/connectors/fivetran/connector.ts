import { type Busy, defineConnector } from '../connector.js';
import { lasting } from '../connector-error.js';
import { checkEach } from '../kit/check.js';
import type { Reply } from '../kit/http.js';
import { rethrowUnsent } from '../kit/http-errors.js';
import {
  ask,
  type Connection,
  envelopeSchema,
  errorOf,
  type FivetranCall,
  readConnection,
  readUsableConnection,
} from './api.js';
import { credentialsSchema, type FivetranCredentials } from './credentials.js';
import { CONNECTION_ID_HELP, type FivetranSyncOptions, isConnectionId, optionsSchema } from './options.js';
import { statusOf } from './status.js';
import { hasBegun, isBusy, type NextSync, nextSyncOf, refOf } from './sync.js';
import { fivetranWebhook } from './webhook.js';

/** Runs one sync of a Fivetran connection. */
export const fivetranConnector = defineConnector<FivetranSyncOptions, NextSync, FivetranCredentials>({
  name: 'fivetran',
  options: optionsSchema,
  credentials: credentialsSchema,
  // Fivetran does not say how long a triggered sync may take to show.
  lagSeconds: 180,
  turn: ({ connectionId }) => connectionId,
  webhook: fivetranWebhook,

  async prepare({ connectionId, ifRunning = 'wait' }, call) {
    // The schema lets templates through, and so also a filled-in value that looks like one.
    if (!isConnectionId(connectionId)) throw lasting('InvalidInput', `connectionId: ${CONNECTION_ID_HELP}`);
    const connection = await readUsableConnection(call, connectionId);
    const now = call.now();
    const request = nextSyncOf(connectionId, connection, now);
    if (!isBusy(connection, now)) return { kind: 'ready', request };
    return { ...busy(connection, ifRunning), job: refOf(request), request };
  },

  async submit(sync, call) {
    // Another task may have had its turn since this one prepared. Its sync would then pass for the next one.
    const connection = await readUsableConnection(call, sync.connectionId).catch(rethrowUnsent);
    if (hasBegun(sync, connection)) return call.resend ? { kind: 'accepted' } : busy(connection, 'wait');
    const reply = await trigger(call, sync);
    // A refusal may mean that Fivetran's scheduler has just started a sync, which is as good as ours.
    if (isRefusal(reply) && hasBegun(sync, await readUsableConnection(call, sync.connectionId)))
      return { kind: 'accepted' };
    confirm(reply, sync);
    return { kind: 'accepted' };
  },

  async find(sync, call) {
    return hasBegun(sync, await readConnection(call, sync.connectionId)) ? [refOf(sync)] : [];
  },

  status: statusOf,

  async resume({ request: sync }, call) {
    confirm(await trigger(call, sync), sync);
  },

  // Never called, since a sync is `uncancellable`. Only a pause would stop one, and a crash could leave that in place.
  async cancel() {},

  async check(call, tasks) {
    const ids = tasks.map(({ connectionId }) => connectionId).filter(isConnectionId);
    if (ids.length === 0) confirm(await ask(call, 'GET', '/connections', { query: { limit: 1 } }));
    await checkEach(ids, (id) => readUsableConnection(call, id));
  },
});

function busy({ id, status }: Connection, action: Busy['action']): Busy {
  const message = `Fivetran connection ${id} is busy with another sync (${status.sync_state}). ifRunning sets what the task does meanwhile.`;
  return { kind: 'busy', action, error: { name: 'ConnectionBusy', message } };
}

/** With `force`, Fivetran would stop a running sync, which may be our own. */
function trigger(call: FivetranCall, { connectionId }: NextSync): Promise<Reply> {
  return ask(call, 'POST', `/connections/${connectionId}/sync`, { json: { force: false } });
}

function isRefusal(reply: Reply): boolean {
  return [400, 409].includes(reply.status) && reply.match(envelopeSchema) !== undefined;
}

function confirm(reply: Reply, sync?: NextSync): void {
  if (!reply.ok) throw errorOf(reply, sync?.connectionId);
  reply.parse(envelopeSchema);
}
