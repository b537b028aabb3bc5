import type { DagSummary } from '../../client/client.js';
import { withDownstream } from '../../model/dag/graph.js';
import type { Decision } from '../../model/format/records.js';
import { own } from '../../model/json.js';
import type { AttemptDocument, RunDocument, TaskDocument } from '../../model/run/documents.js';
import { isOver } from '../../model/run/states.js';
import { call, useNow } from './api.js';
import { Action } from './dialog.js';
import { localTime, took, words } from './format.js';
import { ExecutionFact, Fact, JsonSection, Names, OutsideLink, Problem, Track } from './parts.js';
import { href, type Route } from './route.js';
import { unfinishedTasks } from './start.js';
import { State } from './state.js';

interface TaskProps {
  dag: DagSummary;
  run: RunDocument;
  id: string;
}

const DECISIONS: Record<Decision, string> = {
  submitted: 'started a new job',
  adopted: 'found the job whose id had been lost',
  attached: 'joined a job that it did not start',
  reconnected: 'went back to its running job',
  already_succeeded: 'the job had already succeeded',
  resubmitted: 'started another job after the last one ended',
  repaired: 'ran the failed part of the job again',
  marked: 'set by a person',
};

export function TaskPanel({ dag, run, id, route }: TaskProps & { route: Route }) {
  const task = own(run.tasks, id);
  const declared = dag.tasks.find((each) => each.id === id);
  return (
    <>
      <small>
        Task in{' '}
        <a href={href({ ...route, run: run.logicalDate, task: undefined })}>
          the run of {localTime(run.logicalDate, dag.timeZone)}
        </a>
      </small>
      <div class="heading">
        <h2>{id}</h2>
        <span role="status">{task && <State state={task.state} />}</span>
      </div>
      {task ? (
        <>
          <TaskActions dag={dag} run={run} id={id} task={task} />
          {task.error?.message !== task.attempts.at(-1)?.error?.message && <Problem error={task.error} />}
          <dl>
            <Fact name="Waiting">{task.waitingOn?.message}</Fact>
            <Fact name="Connector">{declared?.connector}</Fact>
            <Fact name="After">{declared?.after.join(', ')}</Fact>
            <Fact name="Decision">{task.decision && <DecisionText decision={task.decision} />}</Fact>
            <ExecutionFact arn={task.execution} />
          </dl>
          <h3>Attempts</h3>
          <Attempts attempts={task.attempts} timeZone={dag.timeZone} />
          <JsonSection title="Output" value={task.output} />
        </>
      ) : (
        <p class="empty">This run has no such task.</p>
      )}
    </>
  );
}

function DecisionText({ decision }: { decision: Decision }) {
  return (
    <>
      {words(decision)}
      <br />
      <small>{DECISIONS[decision]}</small>
    </>
  );
}

function Attempts({ attempts, timeZone }: { attempts: AttemptDocument[]; timeZone: string }) {
  const now = useNow();
  if (attempts.length === 0) return <small>No job has been started.</small>;
  return (
    <ol class="attempts" aria-label="Attempts" reversed>
      {attempts.toReversed().map((attempt) => (
        <li key={attempt.number} class="attempt">
          <div class="heading">
            <State state={attempt.state} label={`Attempt ${attempt.number} ${attempt.state}`} />
            <small>{took(attempt, now)}</small>
          </div>
          <Track spans={[attempt]} all={attempts} now={now} />
          <dl>
            <Fact name="Started">
              {localTime(attempt.startedAt, timeZone)} <small>{words(attempt.decision)}</small>
            </Fact>
            <Fact name="Job">
              <code>{attempt.jobId}</code> {attempt.url && <OutsideLink url={attempt.url}>Open job</OutsideLink>}
            </Fact>
          </dl>
          <Problem error={attempt.error} />
        </li>
      ))}
    </ol>
  );
}

const MARKS = {
  succeeded: 'The task counts as done, whatever became of its job. Nothing is started or stopped.',
  failed:
    'The task counts as failed, so continuing the run starts a new job for it. Nothing is started or stopped now.',
};

function TaskActions({ dag, run, id, task }: TaskProps & { task: TaskDocument }) {
  const key = { dag: dag.id, date: run.logicalDate };
  const repeated = withDownstream(dag.tasks, id);
  const others = unfinishedTasks(run).filter((other) => !repeated.includes(other));
  if (task.state === 'running') return null;
  return (
    <div class="buttons">
      {isOver(run.state) && dag.tasks.some((each) => each.id === id) && (
        <Action
          label="Rerun from here"
          question={`Rerun from ${id}?`}
          danger
          act={() => call('startRun', { ...key, rerunFrom: id })}
        >
          <p>These tasks start a new job, even one that has succeeded:</p>
          <Names names={repeated} />
          {others.length > 0 && <p>These have not succeeded, so they run too:</p>}
          <Names names={others} />
        </Action>
      )}
      {(['succeeded', 'failed'] as const)
        .filter((state) => state !== task.state)
        .map((state) => (
          <Action
            key={state}
            label={`Mark ${state}`}
            question={`Mark ${id} as ${state}?`}
            act={() => call('mark', { ...key, task: id, state })}
          >
            <p>{MARKS[state]}</p>
          </Action>
        ))}
    </div>
  );
}
