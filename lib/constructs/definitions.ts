import { graphOf } from '../model/dag/graph.js';
import { type Layout, layoutOf } from '../model/dag/layout.js';
import type { Dag } from '../model/dag/manifest.js';
import { REFUSALS, WORK_FAILURES } from '../model/errors.js';
import { TASK_FAILED } from '../model/format/payloads.js';
import { BOUNDS } from '../model/job/bounds.js';

// The state machines, in the States Language. Names with a space cannot clash with a task's id.

type States = Record<string, object>;

export interface Definition {
  Comment?: string;
  StartAt: string;
  States: States;
}

/** The job and control functions both have this timeout. */
export const STEP_SECONDS = BOUNDS.invocation / 1000;

/** Filled in by CloudFormation, which keeps each definition one plain string. */
export type Substitution = 'JobFunction' | 'ControlFunction' | 'JobMachine' | 'RunChild' | 'InvokeAndWait';
const ref = (name: Substitution) => `\${${name}}`;

const BACK_OFF = { IntervalSeconds: 2, BackoffRate: 2, MaxDelaySeconds: 60, JitterStrategy: 'FULL' };

/** Every step is safe to repeat, so anything but a verdict is retried. */
const LAMBDA_RETRY = [
  { ErrorEquals: [...Object.keys(REFUSALS), ...WORK_FAILURES], MaxAttempts: 0 },
  { ErrorEquals: ['Lambda.TooManyRequestsException'], MaxAttempts: 30, ...BACK_OFF },
  {
    ErrorEquals: ['Sandbox.Timedout', 'Lambda.Unknown', 'Runtime.ExitError', 'States.Timeout'],
    MaxAttempts: 8,
    ...BACK_OFF,
  },
  { ErrorEquals: ['States.ALL'], MaxAttempts: 10, ...BACK_OFF },
];

/** Not a Succeed state, on which cfn-lint refuses an OutputPath. */
const GIVE_RESULT = { Type: 'Pass', OutputPath: '$.result', End: true };

function invoke(fn: Substitution, parameters: object, transition: { Next: string } | { End: true }) {
  const caller = { 'arn.$': '$$.Execution.Id', 'redrive.$': '$$.Execution.RedriveCount' };
  return {
    Type: 'Task',
    Resource: ref(fn),
    Parameters: { ...parameters, caller },
    TimeoutSeconds: STEP_SECONDS + 15,
    Retry: LAMBDA_RETRY,
    ...transition,
  };
}

function choose(routes: Record<string, string>, otherwise: string, variable = '$.next') {
  const Choices = Object.entries(routes).map(([value, Next]) => ({ Variable: variable, StringEquals: value, Next }));
  return { Type: 'Choice', Choices, Default: otherwise };
}

const JOB_ROUTES = {
  wait: 'Wait',
  park: 'Park',
  continue: 'Hand over',
  stopped: 'Hand back the run',
  failed: 'Failed',
};

/** For a state that only saves time, so that its failure is no reason to fail. */
function bestEffort(Next: string) {
  const Retry = [
    { ErrorEquals: ['States.Timeout'], MaxAttempts: 0 },
    { ErrorEquals: ['States.ALL'], MaxAttempts: 4, ...BACK_OFF },
  ];
  return { ResultPath: null, Retry, Catch: [{ ErrorEquals: ['States.ALL'], ResultPath: null, Next }], Next };
}

export function jobDefinition(): Definition {
  const park = { op: 'park', 'waiter.$': '$.waiter', 'token.$': '$$.Task.Token' };
  return {
    Comment: 'Runs one task: starts its job or reconnects to it, and follows it to its end.',
    StartAt: 'Step',
    States: {
      Step: invoke('JobFunction', { op: 'step', 'state.$': '$', canPark: true }, { Next: 'What next?' }),
      'What next?': choose({ ...JOB_ROUTES, wake: 'Wake others' }, 'Done'),
      Wait: { Type: 'Wait', SecondsPath: '$.waitSeconds', Next: 'Step' },
      Park: {
        Type: 'Task',
        Comment: 'Waits to be woken. A timeout here is no fault: the task looks for itself, and parks again.',
        Resource: ref('InvokeAndWait'),
        Parameters: { FunctionName: ref('ControlFunction'), Payload: park },
        TimeoutSecondsPath: '$.waitSeconds',
        ...bestEffort('Step'),
      },
      'Wake others': {
        ...invoke('ControlFunction', { op: 'wake', 'lines.$': '$.lines' }, { Next: 'And then?' }),
        ...bestEffort('And then?'),
      },
      'And then?': choose(JOB_ROUTES, 'Done', '$.afterWake'),
      // The history is nearly full. This execution waits for the next, so the parent's wait and its stop reach it, and
      // then takes one more step to end as the task did. Only the dag's machine retries: retries at every level of a
      // long chain would multiply.
      'Hand over': runTask(
        { 'task.$': '$$.Execution.Input.task' },
        { Retry: undefined, ResultPath: null, Next: 'Step' },
      ),
      'Hand back the run': invoke('ControlFunction', { op: 'stopped', 'run.$': '$.run' }, { End: true }),
      Failed: { Type: 'Fail', Error: TASK_FAILED, CausePath: '$.cause' },
      Done: { Type: 'Succeed' },
    },
  };
}

export function backfillDefinition(): Definition {
  return {
    Comment: 'Creates a backfill and follows it, or shows, pauses, resumes or cancels one. Stopping it cancels.',
    StartAt: 'Command',
    States: {
      Command: invoke('ControlFunction', { op: 'command', 'input.$': '$$.Execution.Input' }, { Next: 'Going on?' }),
      'Going on?': choose({ wait: 'Wait' }, 'Done'),
      Wait: { Type: 'Wait', SecondsPath: '$.waitSeconds', Next: 'Follow' },
      Follow: invoke('ControlFunction', { op: 'follow', 'backfill.$': '$.backfill' }, { Next: 'Going on?' }),
      Done: GIVE_RESULT,
    },
  };
}

/**
 * A child has no name, so starting another never collides; the table is what keeps two of them from starting two jobs.
 * Unless it is told that it can fail, it succeeds whatever becomes of its task.
 */
function runTask(task: object, transition: object) {
  return {
    Type: 'Task',
    Resource: ref('RunChild'),
    Parameters: {
      StateMachineArn: ref('JobMachine'),
      Input: { 'run.$': '$.run', ...task, 'AWS_STEP_FUNCTIONS_STARTED_BY_EXECUTION_ID.$': '$$.Execution.Id' },
    },
    Retry: [{ ErrorEquals: ['States.ALL'], MaxAttempts: 5, ...BACK_OFF }],
    ...transition,
  };
}

/**
 * A task's states. Its child fails if the task does, so that the console does not draw it green, and the failure is
 * caught, so that it aborts no sibling. To the parent a crashed child has the same error, and only its cause differs.
 */
function taskStates(id: string, next: string | undefined): States {
  const [why, again, failed] = [`${id} failed or crashed?`, `${id} again`, `${id} failed`];
  const transition = { ResultPath: null, ...(next === undefined ? { End: true } : { Next: next }) };
  const Catch = [{ ErrorEquals: ['States.ALL'], ResultPath: '$.caught', Next: why }];
  const hasFailed = { Variable: '$.caught.Cause', StringMatches: `*"${TASK_FAILED}"*` };
  const Choices = [{ And: [{ Variable: '$.caught.Cause', IsPresent: true }, hasFailed], Next: next ?? failed }];
  return {
    [id]: runTask({ task: id, canFail: true }, { Retry: undefined, Catch, ...transition }),
    [why]: { Type: 'Choice', Choices, Default: again },
    [again]: runTask({ task: id }, transition),
    ...(next === undefined && { [failed]: { Type: 'Succeed' } }),
  };
}

function firstTask([step]: Layout): string {
  return typeof step === 'string' ? step : firstTask(step?.[0] ?? []);
}

/** A Parallel state can begin with the same task as one inside it, so its depth is part of its name. */
function nameOf(step: Layout[number], depth: number): string {
  return typeof step === 'string' ? step : `${firstTask([step])} and others${depth > 0 ? ` (${depth})` : ''}`;
}

/** Steps in a row, leading to the state `last` or, in a branch, to its end. */
function chain(layout: Layout, last: string | undefined, depth: number): Definition {
  const names = layout.map((step) => nameOf(step, depth));
  const States: States = {};
  for (const [index, step] of layout.entries()) {
    const Next = names[index + 1] ?? last;
    if (typeof step === 'string') Object.assign(States, taskStates(step, Next));
    else {
      const Branches = step.map((branch) => chain(branch, undefined, depth + 1));
      const transition = Next === undefined ? { End: true } : { Next };
      States[nameOf(step, depth)] = { Type: 'Parallel', Branches, ResultPath: null, ...transition };
    }
  }
  return { StartAt: nameOf(layout[0] ?? [], depth), States };
}

export function dagDefinition(dag: Dag): Definition {
  const renamed = dag.tasks.flatMap(({ id, renamedFrom }) => (renamedFrom?.length ? [[id, renamedFrom]] : []));
  const renames = renamed.length > 0 ? Object.fromEntries(renamed) : undefined;
  const call = { dag: dag.id, graph: graphOf(dag.tasks), renames };
  const begin = { op: 'begin', ...call, 'input.$': '$$.Execution.Input', 'startedAt.$': '$$.Execution.StartTime' };
  const tasks = chain(layoutOf(dag.tasks), 'Finish run', 0);
  return {
    Comment: `Runs the dag ${dag.id}. Start it with {} or {"date": "2026-03-01"}.`,
    StartAt: 'Begin run',
    States: {
      'Begin run': invoke('ControlFunction', begin, { Next: 'Run it here?' }),
      'Run it here?': choose({ tasks: tasks.StartAt, wait: 'Wait to begin' }, 'All done'),
      'Wait to begin': { Type: 'Wait', Seconds: 5, Next: 'Begin run' },
      ...tasks.States,
      // It throws if the run failed. Redrive then enters it again, and it sends the execution back to the tasks.
      'Finish run': invoke('ControlFunction', { op: 'finish', ...call, 'run.$': '$.run' }, { Next: 'Anything left?' }),
      'Anything left?': choose({ tasks: tasks.StartAt, leftover: 'Leftover task', wait: 'Wait to finish' }, 'All done'),
      'Leftover task': runTask({ 'task.$': '$.task' }, { ResultPath: null, Next: 'Finish run' }),
      'Wait to finish': { Type: 'Wait', Seconds: 5, Next: 'Finish run' },
      'All done': GIVE_RESULT,
    },
  };
}
