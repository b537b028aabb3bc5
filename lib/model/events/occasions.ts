import * as z from 'zod';
import { clipped } from '../alerts/notice.js';
import type { Dag } from '../dag/manifest.js';
import { digestOf } from '../digest.js';
import { Refusal, within } from '../errors.js';
import { runKeySchema } from '../format/inputs.js';
import type { JsonObject } from '../json.js';
import { LIMITS } from '../limits.js';
import { parseOrRefuse } from '../parsing.js';
import { renderOptions } from '../template/template.js';
import { LAST_INSTANT } from '../time/time.js';
import { matches } from './pattern.js';
import type { StartSource } from './sources.js';
import type { Upload } from './uploads.js';

/** Something that is due exactly one run, however many events tell of it. */
export interface Occasion {
  /** The same for every event that tells of it. */
  id: string;
  /** Its run's key. */
  key: string;
  /** What templates read as `event`. */
  body: JsonObject;
}

/** When the event happened, which is its run's logical date. */
export function timeOf({ time }: JsonObject, now: number): number {
  const at = z.iso.datetime({ offset: true }).safeParse(time).success ? Date.parse(String(time)) : now;
  return at >= 0 && at <= LAST_INSTANT ? at : now;
}

/** It goes by the key as the event writes it, since the real key may not be found again when a duplicate comes. */
export function idOfUpload({ bucket, keys: [written], serial }: Upload): string {
  return digestOf('upload', bucket, written, serial);
}

export function occasionOfUpload(upload: Upload, key: string): Occasion {
  const { bucket, size, versionId } = upload;
  const id = idOfUpload(upload);
  // A run's key is typed to continue it, so it must be in the form to which typed keys are brought.
  const address = clipped(`s3://${bucket}/${key}`.normalize(), LIMITS.runKeyLength - 20);
  return { id, key: `${address} #${id.slice(0, 12)}`, body: { bucket, key, size, ...(versionId && { versionId }) } };
}

export function occasionOfEvent({ id: dagId, timeZone }: Dag, source: StartSource, event: JsonObject): Occasion {
  const values = {
    dagId,
    taskId: '',
    timeZone,
    logicalDate: 0,
    intervalStart: 0,
    params: {},
    vars: {},
    tasks: {},
    event,
  };
  const filled =
    source.key === undefined
      ? ownKeyOf(event)
      : within('startOn', () => renderOptions({ key: source.key ?? '' }, {}, values).key);
  const key = String(parseOrRefuse(runKeySchema, filled, 'InvalidInput', "The key of the event's run"));
  return { id: digestOf('key', key), key, body: event };
}

/** An event that a person has written may have no id. The same text is then the same event. */
function ownKeyOf(event: JsonObject): string {
  const { id, 'detail-type': type } = event;
  return `${typeof type === 'string' ? clipped(type, 200) : 'event'} ${typeof id === 'string' && id ? id : digestOf(event)}`;
}

/** The sources that may have sent an event. A rule says which did, unless a deployment has replaced that rule since. */
export function sourcesFor({ id, startOn = [] }: Dag, sourceId: string | undefined, event: JsonObject): StartSource[] {
  if (startOn.length === 0) throw new Refusal('InvalidInput', `Dag "${id}" has no startOn, so no event starts it.`);
  const sender = startOn.filter((source) => source.id === sourceId);
  return sender.length > 0 ? sender : startOn.filter(({ pattern }) => !pattern || matches(pattern, event));
}
