import { isItem, nodeIdOf } from '../../../model/dag/ids.js';
import { hasLog } from '../../../model/dag/kinds.js';
import type { Decision } from '../../../model/format/attempt.js';
import { own } from '../../../model/json.js';
import type { TaskDocument } from '../../../model/run/documents.js';
import { failedUpstream, upstreamOf } from '../../../model/run/nodes.js';
import { isOver } from '../../../model/run/states.js';
import { whySkipped } from '../../../model/summaries.js';
import type { DagSummary } from '../../../operations/queries/listings.js';
import type { Reply } from '../../calls.js';
import { TaskActions } from '../actions/run-actions.js';
import { useLive } from '../api.js';
import { runTitle, words } from '../format.js';
import { ExecutionFact, Fact, JsonSection, Loaded, Problem } from '../parts.js';
import { href, type Route } from '../route.js';
import { State, shownState } from '../state.js';
import { Attempts } from './attempts.js';
import { sizeOf } from './counts.js';
import { Items } from './items.js';
import { Log } from './log.js';
import { OtherRun, otherRunOf } from './other-run.js';
import { outputBesideRows, Rows, rowsOf, withoutRows } from './rows.js';
import { Sent } from './sent.js';
import { Late, Waiting } from './waiting.js';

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

type Shown = TaskDocument | Reply<'item'>;

export function TaskPanel(props: TaskProps) {
  const { run, id } = props;
  return isItem(id) ? <ItemPanel {...props} /> : <Panel {...props} task={own(run.tasks, id)} />;
}

/** The run has only the counts of a mapped task, so an item is read by itself. */
function ItemPanel(props: TaskProps) {
  const live = useLive('item', { dag: props.dag.id, date: props.run.runId, task: props.id });
  if (live.refusal) return <Panel {...props} missing={live.refusal.message} />;
  return <Loaded live={live}>{(item) => <Panel {...props} task={item} />}</Loaded>;
}

function Panel({ task, missing, ...props }: TaskProps & { task?: Shown; missing?: string }) {
  const { dag, run, id, route } = props;
  return (
    <>
      <small class="caption">
        {/* On a phone, the heading of the page may be out of view. */}
        {dag.id} ·{' '}
        {isItem(id) ? (
          <>
            Item of <a href={href({ ...route, task: nodeIdOf(id) })}>{nodeIdOf(id)}</a>
          </>
        ) : (
          'Task'
        )}{' '}
        in <a href={href({ ...route, run: run.runId, task: undefined })}>the run of {runTitle(run, dag.timeZone)}</a>
      </small>
      <div class="heading">
        <h2>{id}</h2>
        <span role="status">{task && <State state={shownState(task)} />}</span>
      </div>
      {task ? <Details {...props} task={task} /> : <p class="empty">{missing ?? 'This run has no such task.'}</p>}
    </>
  );
}

function Details({ dag, run, id, route, task }: TaskProps & { task: Shown }) {
  const connector = dag.tasks.find((each) => each.id === nodeIdOf(id))?.connector;
  const other = otherRunOf(connector, task);
  const { counts, error } = task;
  const stateOf = (id: string) => own(run.tasks, id)?.state ?? 'pending';
  const cause = 'item' in task ? task.keptBackBy : task.state === 'upstream_failed' && failedUpstream(run, id, stateOf);
  // A sensor keeps no attempt for a check that found nothing, and its decision is about that check.
  const decision = (task.attempts.length > 0 || task.decision === 'marked') && task.decision;
  return (
    <>
      <Problem error={error && rowsOf(task.output) ? withoutRows(error) : error} />
      <Late run={run} timeZone={dag.timeZone} />
      <TaskActions dag={dag} run={run} id={id} task={task} isKeptBack={Boolean(cause)} />
      <dl>
        <Fact name="Item">{'item' in task && <code class="value">{JSON.stringify(task.item)}</code>}</Fact>
        <Fact name="Kept back by">{cause && <a href={href({ ...route, task: cause })}>{cause}</a>}</Fact>
        <Fact name="Skipped">{whySkipped(task)}</Fact>
        <Fact name="Waiting for">{task.waiting && <Waiting waiting={task.waiting} timeZone={dag.timeZone} />}</Fact>
        <Fact name="Other run">{other && <OtherRun {...other} />}</Fact>
        <Fact name="Connector">{connector ?? 'No longer deployed'}</Fact>
        <Fact name="After">{upstreamOf(run, id).join(', ')}</Fact>
        <Fact name="Decision">{decision && <DecisionText decision={decision} />}</Fact>
        <ExecutionFact arn={task.execution} />
      </dl>
      {!counts && <Work dag={dag} runId={run.runId} id={id} task={task} connector={connector} />}
      {counts &&
        (sizeOf(counts) > 0 ? (
          <Items dag={dag.id} runId={run.runId} task={id} counts={counts} route={route} />
        ) : (
          <small>{isOver(task.state) ? 'It has no items.' : 'Its list has not been expanded yet.'}</small>
        ))}
    </>
  );
}

interface WorkProps extends Pick<TaskProps, 'dag' | 'id'> {
  runId: string;
  task: TaskDocument;
  connector?: string;
}

/** What a task or an item has sent, printed and given. */
function Work({ dag, runId, id, task, connector }: WorkProps) {
  const key = { dag: dag.id, date: runId, task: id };
  return (
    <>
      {(hasLog(connector) || task.attempts.some((each) => each.hasLog)) && <Log {...key} attempts={task.attempts} />}
      <h3>Attempts</h3>
      <Attempts task={task} timeZone={dag.timeZone} />
      <Rows output={task.output} />
      <Sent key={`${task.attempts.at(-1)?.number} ${task.state} ${task.waiting?.reason}`} {...key} />
      <JsonSection title="Output" value={outputBesideRows(task.output)} />
      {task.hasMoreOutput && (
        <small>These are the fields that fit here. All of the output is stored, and later tasks get it whole.</small>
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
