import { TASKS } from '../kinds/index.js';
import { records } from './planting.js';

// As `planted.ts`, for runs that events start.

const set = Object.assign;

export const APP = {
  dags: [
    { id: 'fed', startOn: [{ prefix: 'in/' }, { types: ['Paid'] }], tasks: { a: TASKS.runNow({ pollSeconds: 30 }) } },
  ],
};
export const plan = () => ({ seconds: 10 });

export const STORIES = {
  async events(rig) {
    const happenedAt = rig.clock.now();
    for (const number of [1, 1, 3, 2, 2, 0]) rig.sendEvent('fed', { number, happenedAt });
  },
  async 'events of a paused dag'(rig) {
    await rig.pause('fed');
    await rig.seconds(5);
    rig.sendEvent('fed', { number: 1, happenedAt: rig.clock.now() });
    await rig.seconds(60);
    await rig.resume('fed');
  },
};

const uploads = (evidence) => records(evidence, 'takenEvents', ({ body }) => body.size).map(({ body }) => body);
const unheard = (evidence) => set(evidence, { asked: evidence.asked.filter(({ number }) => number !== 3) });

export const PLANTED = [
  ['duplicate: .* second run for occasion', 'events', (all) => uploads(all).map((body) => set(body, { size: 1 }))],
  ['lost: event .* has no run', 'events', ({ asked }) => asked.push({ ...asked[0], number: 5 })],
  ['unasked: .* by no event', 'events', unheard],
  ["event: .* its event's time", 'events', ({ asked }) => asked.map((each) => set(each, { happenedAt: 0 }))],
  ['event: job .* not given its event', 'events', ({ jobs }) => set(jobs[0], { request: jobs[1].request })],
  ['silent: event .* was kept', 'events', (all) => set(all, { alerts: [] })],
  [
    'pause: .* while its dag was paused',
    'events of a paused dag',
    (all) => records(all, 'slots').map((each) => set(each, { paused: true })),
  ],
];
