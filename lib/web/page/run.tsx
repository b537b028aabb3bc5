import type { DagSummary } from '../../client/client.js';
import type { RunDocument } from '../../model/run/documents.js';
import { isOver } from '../../model/run/states.js';
import { call, useNow } from './api.js';
import { Action } from './dialog.js';
import { duration, lengthOf, localTime, took, words } from './format.js';
import { useParams } from './params.js';
import { ExecutionFact, Fact, JsonSection, Names, Problem, Track } from './parts.js';
import { href, type Route } from './route.js';
import { Continuing } from './start.js';
import { State, StateIcon } from './state.js';

interface RunProps {
  dag: DagSummary;
  run: RunDocument;
}

function stateLabel(run: RunDocument): string {
  if (run.stopping) return 'stopping';
  return run.state === 'pending' ? 'pending, queued' : run.state;
}

export function RunPanel({ dag, run, route }: RunProps & { route: Route }) {
  const now = useNow();
  return (
    <>
      <small>Run</small>
      <div class="heading">
        <h2>{localTime(run.logicalDate, dag.timeZone)}</h2>
        <span role="status">
          <State state={run.state} label={stateLabel(run)} />
        </span>
      </div>
      <RunActions dag={dag} run={run} />
      <Problem error={run.error} />
      <dl>
        <Fact name="Logical date">
          <code>{run.logicalDate}</code>
        </Fact>
        <Fact name="Started">
          {localTime(run.startedAt, dag.timeZone)} by a {run.startedBy}
        </Fact>
        <Fact name="Duration">{run.state !== 'pending' && took(run, now)}</Fact>
        <ExecutionFact arn={run.execution} />
      </dl>
      <h3>Tasks</h3>
      <TaskList run={run} route={route} now={now} />
      <JsonSection title="Params" value={run.params} />
    </>
  );
}

/** Each task's latest attempt, on one time axis. */
function TaskList({ run, route, now }: { run: RunDocument; route: Route; now: number }) {
  const tasks = Object.entries(run.tasks).map(([id, task]) => {
    return { id, task, spans: task.jobId ? task.attempts.slice(-1) : [] };
  });
  const all = tasks.flatMap(({ spans }) => spans);
  return (
    <ul class="tasks">
      {tasks.map(({ id, task, spans }) => (
        <li key={id}>
          <a
            class="task"
            href={href({ ...route, run: run.logicalDate, task: id })}
            aria-label={`${id}: ${words(task.state)}`}
          >
            <StateIcon state={task.state} />
            <span title={id}>{id}</span>
            <Track spans={spans} all={all} now={now} />
            <small>{spans[0] ? duration(lengthOf(spans[0], now)) : ''}</small>
          </a>
          {task.state === 'failed' && <Problem error={task.error} />}
          {task.waitingOn && <small>{task.waitingOn.message}</small>}
        </li>
      ))}
    </ul>
  );
}

function RunActions({ dag, run }: RunProps) {
  const key = { dag: dag.id, date: run.logicalDate };
  const name = `the run of ${localTime(run.logicalDate, dag.timeZone)}`;
  const running = Object.keys(run.tasks).filter((id) => run.tasks[id]?.state === 'running');
  if (run.stopping) return null;
  return (
    <div class="buttons">
      {!isOver(run.state) && (
        <Action label="Cancel run" question={`Cancel ${name}?`} danger act={() => call('cancelRun', key)}>
          <p>No more of its tasks start, and it can be continued later.</p>
          {running.length > 0 && <p>The jobs of these tasks are stopped, unless a task has cancelOnStop off:</p>}
          <Names names={running} />
        </Action>
      )}
      {(run.state === 'failed' || run.state === 'cancelled') && (
        <Action label="Continue" question={`Continue ${name}?`} primary act={() => call('startRun', key)}>
          <Continuing run={run} />
        </Action>
      )}
      {isOver(run.state) && <Rerun dag={dag} run={run} question={`Rerun ${name}?`} />}
    </div>
  );
}

function Rerun({ dag, run, question }: RunProps & { question: string }) {
  const params = useParams(dag.params, run.params);
  const act = async () => call('startRun', { dag: dag.id, date: run.logicalDate, rerun: true, params: params.read() });
  return (
    <Action label="Rerun" question={question} danger act={act}>
      <p>Every task starts a new job, even one that has succeeded:</p>
      <Names names={dag.tasks.map(({ id }) => id)} />
      {params.fields}
    </Action>
  );
}
