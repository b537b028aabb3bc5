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
const kind = (make) => ({
  make: ({ seconds = 3, fails = false, ...options }, tag) => make({ environment: { tag, seconds, fails }, ...options }),
  random,
});

function play(runs, clock, { key, launch, stop }) {
  const { seconds, fails } = launch.environment;
  const run = { key, request: launch.environment, state: 'running', startedAt: clock.now() };
  runs.push(run);
  return new Promise((resolve) => {
    const end = (state) => {
      if (run.state !== 'running') return;
      Object.assign(run, { state, endedAt: clock.now() });
      const error = { name: state === 'failed' ? 'CommandFailed' : 'JobCancelled', message: 'As planned.' };
      resolve({ state, ...(state !== 'cancelled' && { output: {} }), ...(state !== 'succeeded' && { error }) });
    };
    clock.after(Number(seconds) * SECOND, () => end(fails === 'true' ? 'failed' : 'succeeded'));
    stop.addEventListener('abort', () => clock.after(SECOND, () => end('cancelled')));
  });
}

function lines({ runs }, _engine, journal) {
  const intents = new Map(
    journal.writes.flatMap(({ kind, record }) =>
      kind === 'tasks' && record?.intent ? [[record.intent.key, record]] : [],
    ),
  );
  const begun = runs.map(({ key, endedAt = Infinity, ...run }) => {
    const { dag, runId, task, intent } = intents.get(key);
    const id = ON_FARGATE.includes(intent.connector)
      ? `arn:aws:ecs:us-east-1:123456789012:task/relatch-code/${key}`
      : key;
    return { ...run, id, endedAt, owner: `${dag} ${runId} ${task}`, sent: { key } };
  });
  return [...begun, ...unbegunRequests(journal, ['run-python-lambda'], runs)];
}

export const programs = {
  name: 'programs',
  tasks: Object.fromEntries(Object.entries(KINDS).map(([name, make]) => [name, kind(make)])),
  start: () => ({ runs: [], close() {} }),
  serves: (call) => call.kind === 'account' && call.isOwn,
  play: (standIn, attempt, clock) => play(standIn.runs, clock, attempt),
  lines,
  isRequestOf: (request) => request === undefined,
};
