import { ConnectorError } from '../../connectors/connector-error.js';
import { findObject } from '../../connectors/s3/list.js';
import { errorInfo, Refusal } from '../../model/errors.js';
import { idOfUpload, occasionOfEvent, occasionOfUpload, sourcesFor, timeOf } from '../../model/events/occasions.js';
import { realKeyOf, type Upload, unclearKey, uploadIn, wantsObject } from '../../model/events/uploads.js';
import type { EventCall, EventOutcome } from '../../model/format/events.js';
import type { JsonObject } from '../../model/json.js';
import { SECOND } from '../../model/time/time.js';
import { ignoreConflict } from '../../store/conflicts.js';
import { getKeptEvent, getTakenEvent, readBody, removeKeptEvent } from '../../store/events.js';
import type { ControlContext } from '../context.js';
import { dispatchQueue } from '../run/dag-slots.js';
import { keepEvent } from './keep.js';
import { takeOccasion } from './take.js';

// The events function. Whatever it throws at a rule's delivery, Lambda tries twice more and then puts in the dead-letter queue.

const NO_RUN: EventOutcome = { runId: null, isNew: false };
const S3_TIME = 20 * SECOND;

export async function onEventCall(context: ControlContext, call: EventCall): Promise<EventOutcome> {
  if (call.op === 'give') return receive(context, call.dag, undefined, call.event);
  if (call.op === 'deliver') {
    return receive(context, call.dag, call.source, call.event).catch(async (error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      await keepEvent(context, call, errorInfo(error));
      return NO_RUN;
    });
  }
  const { table } = context;
  const kept = await getKeptEvent(table, call.dag, call.id);
  if (!kept) throw new Refusal('InvalidInput', `Dag "${call.dag}" has no kept event ${call.id}.`);
  const outcome =
    call.op === 'replay' ? await receive(context, kept.dag, kept.source, await readBody(table, kept)) : NO_RUN;
  await table.commit([removeKeptEvent(kept)]).catch(ignoreConflict);
  return outcome;
}

/** Throws a `Refusal` if the event is due a run and cannot be given one. */
async function receive(context: ControlContext, dagId: string, sourceId: string | undefined, event: JsonObject) {
  const dag = context.deployment.requireDag(dagId);
  const sources = sourcesFor(dag, sourceId, event);
  const [upload, happenedAt] = [uploadIn(event), timeOf(event, context.now())];
  const isWanted = (key: string) => upload && sources.some((source) => wantsObject(source, upload, key));
  if (upload?.keys.some(isWanted)) {
    const taken = await getTakenEvent(context.table, dag.id, idOfUpload(upload));
    if (taken) return dispatchQueue(context, dag).then(() => ({ runId: taken.runId, isNew: false }));
    const key = await findRealKey(upload, happenedAt);
    if (isWanted(key)) return takeOccasion(context, dag, occasionOfUpload(upload, key), happenedAt);
  }
  const source = sources.find(({ kind }) => kind === 'event');
  if (source) return takeOccasion(context, dag, occasionOfEvent(dag, source, event), happenedAt);
  if (!upload && sources.some(({ id }) => id === sourceId))
    throw new Refusal('InvalidInput', 'The event names no object.');
  return NO_RUN;
}

/** S3 is asked only about a key that has two readings. */
async function findRealKey(upload: Upload, happenedAt: number): Promise<string> {
  if (upload.keys.length === 1) return upload.keys[0];
  const signal = AbortSignal.timeout(S3_TIME);
  const found = await Promise.all(upload.keys.map((key) => findObject(upload.bucket, key, signal))).catch(
    (error: unknown) => {
      const isLasting = error instanceof ConnectorError && error.persistence !== 'passing';
      throw isLasting ? unclearKey(upload, `S3 cannot be asked (${error.message})`) : error;
    },
  );
  return realKeyOf(
    upload,
    happenedAt,
    found.filter((object) => object !== undefined),
  );
}
