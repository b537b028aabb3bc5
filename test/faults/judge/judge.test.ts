import { expect, test } from 'vitest';
import { dag } from '../../../lib/index.js';
import { TASKS } from '../rig/stack.js';
import { judge } from './judge.js';

const DATE = '2026-03-01T12:00:00Z';
const dags = [dag('d', { tasks: { a: TASKS.airbyte({ retries: 1 }), b: TASKS.airbyte({ after: ['a'] }) } })];

/** The evidence of a backfill of one date that went well. */
function evidence() {
  const key = { dag: 'd', logicalDate: DATE };
  const job = (id, task, startedAt) => ({
    id,
    owner: `d ${DATE} ${task}`,
    state: 'succeeded',
    startedAt,
    endedAt: startedAt + 10,
  });
  const task = (jobId, task, endedAt) => ({ ...key, task, earlier: [], attempt: { jobId, endedAt } });
  const counts = { succeeded: 1, failed: 0 };
  return {
    jobs: [job('1', 'a', 10), job('2', 'b', 50)],
    tasks: [task('1', 'a', 20), task('2', 'b', 60)],
    runs: [{ ...key, state: 'succeeded', endedAt: 70, taskStates: { a: 'succeeded', b: 'succeeded' } }],
    backfills: [
      { dag: 'd', id: 'x', state: 'succeeded', cursor: { position: 1 }, plan: { total: 1 }, active: [], counts },
    ],
    backfillLocks: [{ dag: 'd', id: 'x', held: false }],
    outcomes: [{ id: 'x', position: 0, state: 'succeeded' }],
    ...{ slots: [], queue: [], turns: [], alerts: [], open: [] },
  };
}

function verdict({ jobs, ...table }) {
  const engine = { messages: [], errors: [], executions: () => [] };
  return judge({ ledger: { jobs }, dags, asked: [{ what: 'start', dag: 'd', at: 0 }], engine }, table);
}

const another = (jobs, index, startedAt) => jobs.push({ ...jobs[index], id: '3', startedAt });

test('the judge passes work that went well', () => {
  expect(verdict(evidence())).toEqual([]);
});

test.for([
  ['began while job 1 ran', ({ jobs }) => another(jobs, 0, 15)],
  ['began after job 1 had succeeded', ({ jobs }) => another(jobs, 0, 30)],
  [
    'beyond the 1 that were allowed',
    ({ jobs }) => another(Object.assign(jobs, { 1: { ...jobs[1], state: 'failed' } }), 1, 65),
  ],
  ['took job 1, which it did not start', ({ tasks }) => Object.assign(tasks[1].attempt, { jobId: '1' })],
  ['no task knows job 2', ({ tasks }) => tasks.pop()],
  ['ran on after its run had ended', ({ jobs }) => Object.assign(jobs[1], { endedAt: Infinity })],
  ['job 2 had not succeeded', ({ jobs }) => Object.assign(jobs[1], { state: 'failed' })],
  ['not by the latest job', ({ jobs }) => jobs.pop()],
  ['nobody stopped job 2', ({ jobs }) => Object.assign(jobs[1], { state: 'cancelled' })],
  ['ran before its upstream', ({ jobs }) => Object.assign(jobs[1], { startedAt: 15 })],
  ['failed with no alert', ({ runs }) => Object.assign(runs[0], { state: 'failed' })],
  ['lock: the turn', ({ turns }) => turns.push({ turn: 'c', task: 'a' })],
  ['lock: a slot', ({ slots }) => slots.push({ dag: 'd', active: [DATE], queued: 0 })],
  ['lock: the backfill lock', ({ backfillLocks }) => Object.assign(backfillLocks[0], { held: true })],
  ['names none', ({ backfills }) => backfills.pop()],
  ['lost or taken twice', ({ outcomes }) => outcomes.pop()],
  ['ended before its dates', ({ backfills }) => Object.assign(backfills[0].plan, { total: 2 })],
])('the judge can say "%s"', ([words, spoil]) => {
  const spoiled = evidence();
  spoil(spoiled);
  expect(verdict(spoiled)).toContainEqual(expect.stringContaining(words));
});
