import { CHECKED } from '../checked.js';
import { textOf } from './requests.js';

const numberIn = ({ size, detail } = {}) => size ?? detail?.order;

/** Each upload or order has exactly one run, of its own time, whose jobs are given its event. No event is dropped. */
export function* events(history) {
  const sent = history.asked.filter(({ what }) => what === 'event');
  const made = history.runs.flatMap((run) =>
    run.starts
      .filter(({ record }) => record.start.by === 'event')
      .map((start) => ({ run, start, number: occasionOf(history, start) })),
  );
  for (const { run, start, number } of made) {
    yield CHECKED;
    const isIts = (each) => each.number === number && each.dag === run.dag && each.at <= start.at;
    const event = sent.find(isIts);
    if (!event || start.before) yield `unasked: ${run.name} was started by no event`;
    else if (Math.abs(event.happenedAt - run.time) >= 1000) yield `event: ${run.name} does not have its event's time`;
    if (made.some((other) => other.number === number && other.start.index < start.index))
      yield `duplicate: ${run.name} is a second run for occasion ${number}`;
    for (const { id, request } of run.tasks.flatMap(({ jobs }) => jobs)) {
      const [, size, order] = /Occasion (\d+) (\d+)\./.exec(textOf(request)) ?? [];
      if (Number(size) + Number(order) !== number) yield `event: job ${id} of ${run.name} was not given its event`;
    }
  }
  for (const event of sent) {
    yield CHECKED;
    if (made.some(({ number }) => number === event.number) || neverArrived(history, event)) continue;
    const isKept = history.writes.some(({ kind, record }) => kind === 'keptEvents' && record?.body.id === event.id);
    if (!isKept || event.number !== 0) yield `lost: event ${event.id} has no run`;
    else if (!history.alerts.some((alert) => alert.event === 'events_held'))
      yield `silent: event ${event.id} was kept, and nobody was told`;
  }
}

/** By the event that was stored in the write that made the run. */
function occasionOf({ writes }, { index }) {
  return numberIn(writes.find((each) => each.index === index && each.kind === 'takenEvents')?.record.body);
}

/** A fault took it off the bus, or Lambda gave up on it and put it in the dead-letter queue. */
function neverArrived({ routed, deadLetters }, { id }) {
  const deliveries = routed.filter((each) => each.id === id);
  const isLost = deliveries.length > 0 && deliveries.every(({ isHandedOver }) => !isHandedOver);
  return isLost || deadLetters.some(({ body }) => (body.event ?? body).id === id);
}
