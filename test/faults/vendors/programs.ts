import { dbtCore, runContainer, runPython, runShell } from '../../../lib/index.js';
import { SECOND } from '../../../lib/model/time/time.js';
import { unbegunRequests } from './code.js';

// The tasks that have a launcher, on the engine's own ECS and Lambda. A process knows no virtual clock, so `play` stands
// in for it. Each time that one begins is a job. test/python kills real ones.

const project = new URL('./programs-project/', import.meta.url);
const entry = new URL('work.py', project);
const KINDS = {
  runPython: (options) => runPython({ entry, ...options }),
  runPythonOnLambda: (options) => runPython({ entry, runOn: 'lambda', ...options }),
  runShell: (options) => runShell({ command: 'true', ...options }),
  dbtCore: (options) => dbtCore({ project, ...options }),
  runContainer: (options) => runContainer({ image: 'work', ...options }),
};
const ON_FARGATE = ['run-python', 'run-shell', 'dbt-core', 'run-container'];
const random = ({ pick, chance }) => ({ seconds: pick([0, 20, 120]), fails: chance(0.2) });
const randomPython = (choices) => ({
  ...random(choices),
  ...(choices.chance(0.3) && { fails: choices.pick(['skip', 'final']) }),
});
const kind = (name, make) => ({
  make: ({ seconds = 3, fails = false, ...options }, tag) => make({ environment: { tag, seconds, fails }, ...options }),
  random: name.startsWith('runPython') ? randomPython : random,
});

/** What the launcher adds to its end for each value of `fails`. The last two are Airflow's exceptions. */
const FAILURES = { true: {}, skip: { verdict: 'skip' }, final: { unrepeatable: 'It is not retried.' } };
/** Each job gives another `list` than the one before it, for a task to be mapped over. */
const LISTS = [['p', 'q', 'r'], ['s', 'p'], ['q'], ['r', 'r', 's', 'p'], []];

function play(runs, clock, { key, launch, stop }) {
  const { seconds, fails } = launch.environment;
  const list = LISTS[runs.length % LISTS.length];
  const run = { key, request: launch.environment, state: 'running', startedAt: clock.now(), list };
  runs.push(run);
  return new Promise((resolve) => {
    const end = (state) => {
      if (run.state !== 'running') return;
      Object.assign(run, { state, endedAt: clock.now(), failsAs: state === 'failed' ? fails : undefined });
      const error = {
        name: state === 'failed' ? 'CommandFailed' : 'JobCancelled',
        message: 'As planned.',
      };
      resolve({
        state,
        ...(state !== 'cancelled' && { output: { list } }),
        ...(state !== 'succeeded' && { error }),
        ...FAILURES[run.failsAs],
      });
    };
    clock.after(Number(seconds) * SECOND, () => end(FAILURES[fails] ? 'failed' : 'succeeded'));
    stop.addEventListener('abort', () => clock.after(SECOND, () => end('cancelled')));
  });
}

function lines({ runs }, _engine, journal) {
  const intents = new Map(
    journal.writes.flatMap(({ kind, record }) =>
      kind === 'tasks' && record?.intent ? [[record.intent.key, record]] : [],
    ),
  );
  // Where ECS could not say whether a send had started a task, the job goes by its key.
  const goesByKey = (key) => journal.writes.some(({ record }) => record?.attempt?.jobId === key);
  const begun = runs.map(({ key, endedAt = Infinity, ...run }) => {
    const { dag, runId, task, intent } = intents.get(key);
    const id =
      ON_FARGATE.includes(intent.connector) && !goesByKey(key)
        ? `arn:aws:ecs:us-east-1:123456789012:task/relatch-code/${key}`
        : key;
    return { ...run, id, endedAt, owner: `${dag} ${runId} ${task}`, sent: { key } };
  });
  return [
    ...begun,
    ...unbegunRequests(journal, ['run-python-lambda'], runs),
    ...unbegunRequests(journal, ON_FARGATE, runs).filter(({ id }) => goesByKey(id)),
  ];
}

export const programs = {
  name: 'programs',
  tasks: Object.fromEntries(Object.entries(KINDS).map(([name, make]) => [name, kind(name, make)])),
  start: () => ({ runs: [], close() {} }),
  serves: (call) => call.kind === 'account' && call.isOwn,
  play: (standIn, attempt, clock) => play(standIn.runs, clock, attempt),
  lines,
  isRequestOf: (request) => request === undefined,
};
