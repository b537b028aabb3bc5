import { lambdaInvoke, runCode } from '../../../lib/index.js';
import { LambdaStandIn } from '../../../lib/testing/lambda/stand-in.js';
import { askStandIn } from '../../../lib/testing/vendor-calls.js';
import { awsService } from './aws-service.js';

// The user's own code. Each time that it begins is a job, as the code or Lambda's stand-in saw it. So is an attempt that
// was claimed and never got that far.

const entry = new URL('./code-entry.ts', import.meta.url);
const inputOf = ({ seconds = 3, fails = false, ...options }, tag) => ({ input: { tag, seconds, fails }, ...options });
const random = ({ pick, chance }) => ({ seconds: pick([0, 20, 120]), fails: chance(0.2) });
const plan = ({ event }) => ({ seconds: event.seconds, outcome: event.fails ? 'failed' : 'succeeded' });

/** The attempt's key for each call of a function. */
const keys = new WeakMap();

function entryRuns({ logs }) {
  const lines = logs.filter(({ source }) => source === 'relatch-code');
  const printed = (line) => line.startsWith('{') && JSON.parse(line);
  return lines
    .filter(({ line }) => printed(line).state === 'running')
    .map((first) => {
      // Its next line is its last, or else the engine's word that it was killed.
      const last = lines.find((each) => each !== first && each.invocationId === first.invocationId);
      const { key, input: request } = printed(first.line);
      const state = last ? (printed(last.line).state ?? 'failed') : 'running';
      return { key, request, state, startedAt: first.time, endedAt: last?.time };
    });
}

const functionRuns = ({ jobs }) =>
  jobs.map((job) => ({ ...job, key: keys.get(job), state: job.state, endedAt: job.endedAt }));

function lines(standIn, engine, { writes }) {
  const runs = [...entryRuns(engine), ...functionRuns(standIn)];
  const claims = new Map(
    writes.filter(({ kind }) => kind === 'codeClaims').map((write) => [write.pk.split('#')[1], write]),
  );
  const unbegun = [...claims]
    .filter(([key, { record }]) => !record.end?.neverBegan && !runs.some((run) => run.key === key))
    .map(([key, { record, at }]) => {
      const state = record.end?.state === 'cancelled' ? 'cancelled' : 'failed';
      return { key, state, startedAt: record.claimedAt, endedAt: at };
    });
  return [...runs, ...unbegun].map(({ key, request, state, startedAt, endedAt = Infinity }) => {
    // As the manual says, work has failed if its runner died, or lost the reply, before it could store the end.
    const { end, runsUntil } = claims.get(key)?.record ?? {};
    const isUnheard = state !== 'running' && claims.has(key) && (!end || runsUntil !== undefined);
    const { record } = writes.findLast((write) => write.kind === 'tasks' && write.record?.intent?.key === key);
    const owner = `${record.dag} ${record.logicalDate} ${record.task}`;
    return { id: key, request, state: isUnheard ? 'failed' : state, startedAt, endedAt, owner, sent: { key } };
  });
}

export const code = {
  ...awsService('lambda'),
  name: 'code',
  tasks: {
    runCode: { make: (options, tag) => runCode({ entry, ...inputOf(options, tag) }), random },
    lambdaInvoke: { make: (options, tag) => lambdaInvoke({ function: 'work', ...inputOf(options, tag) }), random },
  },
  start: ({ now }) => LambdaStandIn.start({ now, plan }),
  answer(standIn, call, clock) {
    const reply = askStandIn(standIn, call, clock);
    const job = standIn.jobs.at(-1);
    if (job && !keys.has(job)) keys.set(job, call.invokedWith.key);
    return reply;
  },
  lines,
  isRequestOf: (request) => request === undefined,
};
