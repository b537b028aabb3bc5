import { expect, test } from 'vitest';
import { settingsSchema } from '../../lib/model/dag/task.js';
import { nextAction, onNoAnswer, onStatus } from '../../lib/model/job/rule.js';
import { onNotFound, onSubmitted, planKeyedResend } from '../../lib/model/job/sending.js';
import { DAY, HOUR, MINUTE } from '../../lib/model/time/time.js';

const error = { name: 'Bad', message: 'Bad.' };
const address = { key: 'key', generation: 0, connector: 'acme', request: {}, since: 0, timeoutSeconds: 86_400 };
const intent = { ...address, decision: 'submitted', token: 'mine', sendBy: 10, sentAt: 0, inDoubt: false };
const job = { ...address, number: 1, decision: 'submitted', jobId: '7', startedAt: 0 };

function task(fields, settings = {}) {
  const base = { tryId: { generation: 0 }, state: 'running', ready: true, retriesUsed: 0, earlier: [] };
  return { ...base, settings: settingsSchema.parse({ retryDelaySeconds: 0, ...settings }), ...fields };
}

/** What follows a move: a send, the task's end, or the next step. */
const after = (move, now = 1) =>
  move.call ?? (move.task.state === 'running' ? nextAction(move.task, now).do : move.task.state);

test.each([
  ['active', { state: 'active' }, {}, {}, 'ask'],
  ['succeeded', { state: 'succeeded' }, {}, { retries: 1 }, 'succeeded'],
  ['failed, with no retry left', { state: 'failed', error }, {}, {}, 'failed'],
  ['failed, with a retry left', { state: 'failed', error }, {}, { retries: 1 }, 'begin'],
  ['failed before this start', { state: 'failed', error }, { inherited: true }, {}, 'begin'],
  ['failed after part of its work', { state: 'failed', error, unrepeatable: 'Rows.' }, {}, { retries: 1 }, 'failed'],
  ['lost', { state: 'lost', message: '' }, { inherited: true }, { retries: 1 }, 'failed'],
  ['lost under ifLost: resubmit', { state: 'lost', message: '' }, { inherited: true }, { ifLost: 'resubmit' }, 'begin'],
  [
    'lost before a rerun',
    { state: 'lost', message: '', unrepeatable: 'Rows.' },
    { tryId: { generation: 1 } },
    {},
    'begin',
  ],
  ['succeeded before a rerun', { state: 'succeeded' }, { tryId: { generation: 1 } }, {}, 'begin'],
])('a job that is %s leads to the right step', (_, status, fields, settings, expected) => {
  expect(after(onStatus(task({ attempt: job, ...fields }, settings), job, status, 1))).toBe(expected);
});

test('a task that the scheduler has not let run begins no job, and is handed back to it', () => {
  const unready = task({ ready: undefined, launch: { since: 0, deaths: 0 } });
  expect(nextAction(unready, 1)).toEqual({
    do: 'store',
    transition: { task: { ...unready, state: 'pending', launch: undefined } },
  });
});

test.each(['passing', 'doubtful', 'lasting', 'final'])(
  '%s trouble never leads to a new job, however long it lasts',
  (persistence) => {
    for (const open of [{ attempt: job }, { intent }]) {
      for (const now of [1, HOUR, 2 * DAY]) {
        const troubled = task({ ...open, outage: { since: 0, doubtfulSince: 0, error } }, { retries: 5 });
        const move = onNoAnswer(troubled, { error, persistence, noEffect: true }, now);
        expect(after(move, now)).not.toMatch(/begin|send/);
        expect(move.task).toMatchObject(open.attempt ? open : { intent: { key: 'key' } });
      }
    }
  },
);

test('an intent that the vendor does not show is sent again, under its key, only once it is too late for it to appear', () => {
  expect(after(onNotFound(task({ intent }), intent, { absenceIsProof: false }, 'next', 1))).toBe('settle');
  expect(onNotFound(task({ intent }), intent, { absenceIsProof: true }, 'next', 1)).toMatchObject({
    call: 'send',
    task: { intent: { key: 'key' } },
  });
});

test.each([
  ['no other send was made', intent, 'begin'],
  ['an earlier send is in doubt', { ...intent, inDoubt: true }, 'settle'],
  ['a later send has been won', { ...intent, token: 'theirs' }, 'settle'],
])('a send without effect drops the intent only if it was the only one: %s', (_, stored, expected) => {
  const refused = { error, persistence: 'passing', noEffect: true };
  expect(after(onSubmitted(task({ intent: stored }), intent, refused, 1))).toBe(expected);
});

test('a stop that leaves an unanswered submit alone still frees its lock', () => {
  const holding = { ...intent, resourceLock: 'shared', holdsLock: true };
  const stopping = task({ intent: holding, cancel: { reason: 'stop', since: 0 } }, { cancelOnStop: false });

  expect(planKeyedResend(stopping, holding, 'next', 1)).toEqual({
    task: expect.objectContaining({ state: 'cancelled', intent: { ...holding, holdsLock: false } }),
  });
});

test.each([
  [undefined, 4 * MINUTE],
  [600, 11 * MINUTE],
])(
  'a task that gives up at a wrong address holds its resource while its submit may land (lag %s)',
  (lagSeconds, held) => {
    const holding = { ...intent, resourceLock: 'shared', holdsLock: true, misaddressed: true, lagSeconds };
    const doubting = task({ intent: holding, outage: { since: 0, doubtfulSince: 0, error } });

    const failed = onNoAnswer(doubting, { error, persistence: 'doubtful', noEffect: false }, 20_000).task;

    expect(failed).toMatchObject({ state: 'failed', intent: { holdsLock: false } });
    expect(failed.requestsInFlight).toEqual([{ token: 'mine', resourceLock: 'shared', landsBy: intent.sendBy + held }]);
  },
);

test('a keyed resend that is only accepted again waits before the next, and gives up after an hour', () => {
  const resent = { ...intent, inDoubt: true };
  const first = onSubmitted(task({ intent: resent }), resent, { kind: 'accepted' }, 0);

  expect(first.wait).toBeGreaterThan(0);
  expect(onSubmitted(first.task, resent, { kind: 'accepted' }, HOUR).task.error.name).toBe('OutcomeUnknown');
});
