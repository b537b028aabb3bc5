import { lambdaInvoke, runCode } from '../../../lib/index.js';
import { DELIVERY_TIME } from '../../../lib/model/format/code.js';
import { LambdaStandIn } from '../../../lib/testing/lambda/stand-in.js';
import { askStandIn } from '../../../lib/testing/vendor-calls.js';
import { awsService } from './aws-service.js';

// The user's own code. Each time that it begins is a job, as the code or Lambda's stand-in saw it, and so is a request
// that never got that far. A job counts from when its request was in Lambda's queue.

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

/** What came of a request whose code never began. One that is never claimed is dropped from Lambda's queue. */
function unbegun(claim, sentAt) {
  const { end } = claim?.record ?? {};
  const state = end?.state === 'cancelled' ? 'cancelled' : 'failed';
  return { state, endedAt: claim?.at ?? sentAt + DELIVERY_TIME, neverBegan: !claim || end?.neverBegan };
}

/** Each request that these connectors have sent to Lambda, with its claim and the times that its code began. */
function requestsOf({ writes }, connectors, runs) {
  const tasks = writes.filter(({ kind, record }) => kind === 'tasks' && record);
  const intents = tasks.filter(({ record }) => connectors.includes(record.intent?.connector));
  return [...new Set(intents.map(({ record }) => record.intent.key))].flatMap((key) => {
    const claims = writes.filter(({ kind, pk }) => kind === 'codeClaims' && pk === `code#${key}`);
    const known = tasks.find(({ record }) => record.attempt?.jobId === key);
    const own = runs.filter((run) => run.key === key);
    const sentAt = Math.min(known?.at ?? Infinity, claims[0]?.at ?? Infinity, own[0]?.startedAt ?? Infinity);
    if (sentAt === Infinity) return [];
    const { dag, runId, task } = intents.find(({ record }) => record.intent.key === key).record;
    return {
      own,
      claim: claims.at(-1),
      line: { id: key, owner: `${dag} ${runId} ${task}`, sent: { key }, startedAt: sentAt },
    };
  });
}

export function unbegunRequests(journal, connectors, runs) {
  return requestsOf(journal, connectors, runs).flatMap(({ own, claim, line }) =>
    own.length === 0 ? { ...line, ...unbegun(claim, line.startedAt) } : [],
  );
}

function lines(standIn, engine, journal) {
  const runs = [...entryRuns(engine), ...functionRuns(standIn)];
  return requestsOf(journal, ['run-code', 'lambda-invoke'], runs).flatMap(({ own, claim, line }) => {
    if (own.length === 0) return { ...line, ...unbegun(claim, line.startedAt) };
    // As the manual says, work has failed if its runner died, or lost the reply, before it could store the end.
    const isUnheard = claim && (!claim.record.end || claim.record.runsUntil !== undefined);
    return own.map(({ request, state, endedAt = Infinity }) => ({
      ...line,
      request,
      state: isUnheard && state !== 'running' ? 'failed' : state,
      endedAt,
    }));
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
