import { MINUTE } from '../../model/time/time.js';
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
  isBroken,
  readConnection,
  readUsableConnection,
  setupError,
} from './api.js';
import { credentialsSchema, type FivetranCredentials } from './credentials.js';
import { CONNECTION_ID_HELP, type FivetranSyncOptions, isConnectionId, optionsSchema } from './options.js';
import { statusOf } from './status.js';
import { hasBegun, isBusy, type NextSync, nextSyncOf, refOf } from './sync.js';
import { fivetranWebhook } from './webhook.js';

/** How long a broken connection may go on accepting triggers, and starting nothing, before the attempt has failed. */
const BROKEN_PATIENCE = 10 * MINUTE;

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
    // Another task may have run a sync between this one's `prepare` and its taking the lock. That sync's end would be
    // taken for this one's.
    const connection = await readUsableConnection(call, sync.connectionId).catch(rethrowUnsent);
    if (hasBegun(sync, connection)) return call.resend ? { kind: 'accepted' } : busy(connection, 'wait');
    // A resend comes only once no earlier trigger can start a sync any more.
    if (call.resend && isBroken(connection) && call.now() - call.since > BROKEN_PATIENCE) {
      return { kind: 'rejected', error: setupError(connection, 'Fivetran was asked to sync it, and started no sync.') };
    }
    const reply = await trigger(call, sync);
    const refusal = refusalIn(reply);
    if (refusal !== undefined) {
      const after = await readUsableConnection(call, sync.connectionId);
      // A refusal may mean that Fivetran's scheduler has just started a sync, which is as good as ours.
      if (hasBegun(sync, after)) return { kind: 'accepted' };
      if (isBroken(after))
        return { kind: 'rejected', error: setupError(after, `Fivetran refused to sync it (${refusal}).`) };
    }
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
    await checkEach(ids, async (id) => {
      const connection = await readUsableConnection(call, id);
      const { name, message } = setupError(connection);
      if (isBroken(connection)) throw lasting(name, message);
    });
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

function refusalIn(reply: Reply): string | undefined {
  const refusal = [400, 409].includes(reply.status) ? reply.match(envelopeSchema) : undefined;
  return refusal && (refusal.message ?? refusal.code);
}

function confirm(reply: Reply, sync?: NextSync): void {
  if (!reply.ok) throw errorOf(reply, sync?.connectionId);
  reply.parse(envelopeSchema);
}
