import { awsEvent, s3Object } from '../../../lib/index.js';
import { instant } from '../judge/calendar.js';

// A dag's `startOn` reaches the judge as plain data: `{ prefix }` for uploads, or `{ types }` for orders. An *occasion* is
// what is due one run: an upload or an order, each with a `number` of its own, however many events tell of it.

export const EVENT_TAG = ' Occasion {{ event.size | default(0) }} {{ event.detail.order | default(0) }}.';

export function realSource({ prefix, types }) {
  if (prefix) return s3Object({ bucket: 'lake', prefix, enableEvents: false });
  return awsEvent({ pattern: { source: ['shop'], detailType: types }, key: '{{ event.detail.order }}' });
}

/** Odd numbers are uploads, all to one key. Order 0 lacks the field that its run's key is made of. */
export function eventOf({ number, happenedAt }, id) {
  const common = { id, time: instant(happenedAt - (happenedAt % 1000)) };
  if (number % 2 === 0)
    return { ...common, source: 'shop', detailType: 'Paid', detail: number ? { order: number } : {} };
  const object = { key: 'in/a.csv', size: number, etag: 'same', sequencer: `0${number}` };
  return { ...common, source: 'aws.s3', detailType: 'Object Created', detail: { bucket: { name: 'lake' }, object } };
}
