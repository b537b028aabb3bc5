import type { Decision } from '../../../model/format/attempt.js';
import type { RunDocument } from '../../../model/run/documents.js';
import { starterOf, whySkipped } from '../../../model/summaries.js';
import { SECOND } from '../../../model/time/time.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import type { Reply } from '../../calls.js';
import { RunActions } from '../actions/run-actions.js';
import { useNow } from '../api.js';
import { duration, durationOf, lengthOf, localTime, plural, words } from '../format.js';
import { History } from '../history.js';
import { ExecutionFact, Fact, JsonSection, Problem, Track, Warning } from '../parts.js';
import { href, type Route } from '../route.js';
import { State, StateIcon, shownState } from '../state.js';
import { attemptsOf } from './attempts.js';
import { CountsBar, countsText } from './counts.js';
import { OtherRun, otherRunOf } from './other-run.js';
import { DECISIONS } from './task.js';
import { Late, Waiting } from './waiting.js';

interface RunProps {
  dag: DagSummary;
  run: Reply<'runWithGraph'>;
  route: Route;
}

function stateLabel(run: RunDocument): string {
  if (run.stopping) return 'stopping';
  if (run.waiting?.reason === 'previous_run') return 'pending, waits for the past';
  if (run.dismissed) return 'failed, dismissed';
  return run.state === 'pending' ? 'pending, queued' : run.state;
}

function stoppingText({ tasks }: RunDocument): string {
  const left = Object.entries(tasks).flatMap(([id, { state }]) => (state === 'running' ? id : []));
  if (left.length === 0) return 'The run is being cancelled.';
  return `The run is being cancelled. It ends once ${plural(left.length, 'task')} ${left.length === 1 ? 'has' : 'have'} stopped: ${left.join(', ')}.`;
}

export function RunPanel({ dag, run, route }: RunProps) {
  const now = useNow();
  const failed = Object.entries(run.tasks).filter(([, { state }]) => state === 'failed');
  return (
    <>
      <small class="caption">{dag.id} · Run</small>
      <div class="heading">
        <h2>{localTime(run.logicalDate, dag.timeZone)}</h2>
        <span role="status">
          <State state={shownState({ ...run, waiting: null })} label={stateLabel(run)} />
        </span>
      </div>
      <RunActions dag={dag} run={run} />
      <Problem error={run.error} />
      <Warning>{run.warning}</Warning>
      <Warning>{run.stopping && stoppingText(run)}</Warning>
      <Late run={run} timeZone={dag.timeZone} />
      {failed.map(([id, { error }]) => (
        <div key={id} class="failure">
          <a href={href({ ...route, task: id })}>{id} failed</a>
          <Problem error={error} />
        </div>
      ))}
      <dl>
        <Fact name="Waiting for">{run.waiting && <Waiting waiting={run.waiting} timeZone={dag.timeZone} />}</Fact>
        <Fact name="Dismissed">{run.dismissed?.note}</Fact>
        <Fact name="Logical date">
          <code>{run.logicalDate}</code>
        </Fact>
        <Fact name="Key">{run.key}</Fact>
        <Fact name="Run id">{run.runId !== run.logicalDate && <code>{run.runId}</code>}</Fact>
        <Fact name="Started">
          {localTime(run.startedAt, dag.timeZone)} by {starterOf(run)}
        </Fact>
        <Fact name="Triggered by">{run.triggeredBy && <OtherRun {...run.triggeredBy} />}</Fact>
        <Fact name="Duration">
          {run.state !== 'pending' && (run.seconds === null ? durationOf(run, now) : duration(run.seconds * SECOND))}
        </Fact>
        <ExecutionFact arn={run.execution} />
      </dl>
      <h3>Tasks</h3>
      <TaskList dag={dag} run={run} route={route} now={now} />
      <History dag={dag} runId={run.runId} />
      {/* A param that was declared after the run was made has its default there. */}
      <JsonSection title="Params" value={{ ...dag.params, ...run.params }} />
    </>
  );
}

/** The decisions that a person would not assume. */
const NOTABLE: (Decision | null)[] = ['reconnected', 'adopted', 'attached', 'marked'];

/** Each task's latest attempt, on one time axis. */
function TaskList({ dag, run, route, now }: RunProps & { now: number }) {
  const tasks = Object.entries(run.tasks).map(([id, task]) => {
    return { id, task, spans: task.jobId ? attemptsOf(task).slice(-1) : [] };
  });
  const connectors = new Map(dag.tasks.map(({ id, connector }) => [id, connector]));
  const all = tasks.flatMap(({ spans }) => spans);
  return (
    <ul class="tasks">
      {tasks.map(({ id, task, spans }) => {
        const [span] = spans;
        const other = otherRunOf(connectors.get(id), task);
        const isLeft = span?.state === 'left_running';
        return (
          <li key={id}>
            <a class="task" href={href({ ...route, task: id })} aria-label={`${id}: ${words(shownState(task))}`}>
              <StateIcon state={shownState(task)} />
              <span class="name">{id}</span>
              {task.counts ? <CountsBar counts={task.counts} /> : <Track spans={spans} all={all} now={now} />}
              <small>{span && !isLeft && duration(lengthOf(span, now))}</small>
            </a>
            {task.counts && <small>{countsText(task.counts)}</small>}
            {task.decision && NOTABLE.includes(task.decision) && (
              <small>
                {task.decision}: {DECISIONS[task.decision]}
              </small>
            )}
            {other && (
              <small>
                <OtherRun {...other} />
              </small>
            )}
            {whySkipped(task) && <small>Skipped: {whySkipped(task)}</small>}
            {isLeft && <small>Its job was left running.</small>}
            {task.waiting && task.waiting.reason !== 'upstream' && (
              <small>
                Waiting: <Waiting waiting={task.waiting} timeZone={dag.timeZone} />
              </small>
            )}
          </li>
        );
      })}
    </ul>
  );
}
