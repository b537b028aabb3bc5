import { seeded } from '../../support/random.js';
import { MINUTE } from '../judge/calendar.js';
import { ACTIONS } from './actions.js';

// Apps whose dag starts on uploads and orders, and what happens to them.

const SOURCES = [{ prefix: 'in/' }, { types: ['Paid'] }];
const task = (after = []) => ({ kind: 'runNow', pollSeconds: 30, after });

/** The deployment replaces both rules by wider ones, and may add a task. */
export function eventApps(number) {
  const { pick, chance } = seeded('events', number);
  const dag = {
    id: 'one',
    schedule: '0 12 * * *',
    maxActiveRuns: pick([1, 1, 2]),
    startOn: SOURCES,
    tasks: { a: task() },
  };
  const startOn = [{ prefix: 'in' }, { types: ['Paid', 'Refunded'] }];
  const tasks = { ...dag.tasks, ...(chance(0.5) && { b: task(['a']) }) };
  return [
    { label: 'v1', dags: [dag] },
    { label: 'v2', dags: [{ ...dag, startOn, tasks }], changes: ['widen the rules'] },
  ];
}

/** A burst, in any order. Its events may be repeats, under the same id or another, and may be of long ago. */
function burst({ rig, pick, between, dag }) {
  for (let count = between(1, 4); count > 0; count--) {
    const number = pick([0, 1, 1, 2, 2, 3, 4, 5]);
    const earlier = rig.asked.find((each) => each.what === 'event' && each.number === number);
    const happenedAt = earlier?.happenedAt ?? rig.clock.now() - pick([0, 0, 1, 90]) * MINUTE;
    rig.sendEvent(dag, { number, happenedAt }, pick([earlier?.id, undefined]));
  }
}

const { start, pause, resume, deploy, cancel, retry, crash, awsOutage } = ACTIONS;

/** As `ACTIONS`. */
export const EVENT_ACTIONS = {
  events: { first: 4, later: 16, act: burst },
  pause: { ...pause, first: 1, later: 3 },
  start: { ...start, first: 0, later: 2 },
  ...{ resume, cancel, retry, crash, awsOutage },
  deploy: { ...deploy, later: 8 },
};
