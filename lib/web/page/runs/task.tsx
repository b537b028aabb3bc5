import { hasLog } from '../../../model/dag/kinds.js';
import type { Decision } from '../../../model/format/attempt.js';
import { own } from '../../../model/json.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import type { Reply } from '../../calls.js';
import { TaskActions } from '../actions/run-actions.js';
import { runTitle, words } from '../format.js';
import { ExecutionFact, Fact, JsonSection, Problem } from '../parts.js';
import { href, type Route } from '../route.js';
import { State } from '../state.js';
import { Attempts } from './attempts.js';
import { Log } from './log.js';
import { OtherRun, otherRunOf } from './other-run.js';
import { Rows } from './rows.js';
import { Sent } from './sent.js';
import { Waiting } from './waiting.js';

export const DECISIONS: Record<Decision, string> = {
  submitted: 'started a new job',
  adopted: 'found the job whose id had been lost',
  attached: 'joined a job that it did not start',
  reconnected: 'went back to its running job',
  already_succeeded: 'the job had already succeeded',
  resubmitted: 'started another job after the last one ended',
  repaired: 'ran the failed part of the job again',
  marked: 'set by a person',
};

interface TaskProps {
  dag: DagSummary;
  run: Reply<'runWithGraph'>;
  id: string;
  route: Route;
}

export function TaskPanel({ dag, run, id, route }: TaskProps) {
  const task = own(run.tasks, id);
  const connector = dag.tasks.find((each) => each.id === id)?.connector;
  const other = task && otherRunOf(connector, task);
  return (
    <>
      <small class="caption">
        Task in{' '}
        <a href={href({ ...route, run: run.runId, task: undefined })}>the run of {runTitle(run, dag.timeZone)}</a>
      </small>
      <div class="heading">
        <h2>{id}</h2>
        <span role="status">{task && <State state={task.state} />}</span>
      </div>
      {task ? (
        <>
          <Problem error={task.error} />
          <TaskActions dag={dag} run={run} id={id} task={task} />
          <dl>
            <Fact name="Skipped">{task.skippedBecause}</Fact>
            <Fact name="Waiting for">{task.waiting && <Waiting waiting={task.waiting} timeZone={dag.timeZone} />}</Fact>
            <Fact name="Other run">{other && <OtherRun {...other} />}</Fact>
            <Fact name="Connector">{connector ?? 'No longer deployed'}</Fact>
            <Fact name="After">{run.graph.find((each) => each.id === id)?.after.join(', ')}</Fact>
            <Fact name="Decision">{task.decision && <DecisionText decision={task.decision} />}</Fact>
            <ExecutionFact arn={task.execution} />
          </dl>
          {(hasLog(connector) || task.attempts.some((each) => each.hasLog)) && (
            <Log key={`${run.runId} ${id}`} dag={dag.id} date={run.runId} task={id} attempts={task.attempts} />
          )}
          <h3>Attempts</h3>
          <Attempts task={task} timeZone={dag.timeZone} />
          <Rows output={task.output} />
          <Sent
            key={`${task.attempts.at(-1)?.number} ${task.state} ${task.waiting?.reason}`}
            dag={dag.id}
            date={run.runId}
            task={id}
          />
          <JsonSection title="Output" value={task.output} />
          {task.hasMoreOutput && (
            <small>
              These are the fields that fit here. All of the output is stored, and later tasks get it whole.
            </small>
          )}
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
