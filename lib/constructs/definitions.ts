import { REFUSALS, WORK_FAILURES } from '../model/errors.js';
import { PROTOCOL, RUN_GOES_ON, RUN_IS_STOPPING } from '../model/format/payloads.js';
import { TIME_LIMITS } from '../model/job/time-limits.js';
import { CALL_NOT_UNDERSTOOD } from '../model/run/restarts.js';

// The state machines, in the States Language.

export interface Definition {
  Comment: string;
  StartAt: string;
  States: Record<string, object>;
}

/** The job and control functions both have this timeout. */
export const STEP_SECONDS = TIME_LIMITS.invocation / 1000;

/** Filled in by CloudFormation, which keeps each definition one plain string. */
export type Substitution = 'JobFunction' | 'ControlFunction' | 'InvokeAndWait' | 'Dag';
const ref = (name: Substitution) => `\${${name}}`;

const BACK_OFF = { IntervalSeconds: 2, BackoffRate: 2, MaxDelaySeconds: 60, JitterStrategy: 'FULL' };
const VERDICTS = [...Object.keys(REFUSALS), ...WORK_FAILURES];

/** Every step is safe to repeat, so any error is retried but a refusal or the failure of the work itself. */
const LAMBDA_RETRY = [
  { ErrorEquals: [...VERDICTS, RUN_GOES_ON], MaxAttempts: 0 },
  { ErrorEquals: [RUN_IS_STOPPING], MaxAttempts: 2000, IntervalSeconds: 5, BackoffRate: 1 },
  { ErrorEquals: ['Lambda.TooManyRequestsException'], MaxAttempts: 30, ...BACK_OFF },
  {
    ErrorEquals: ['Sandbox.Timedout', 'Lambda.Unknown', 'Runtime.ExitError', 'States.Timeout'],
    MaxAttempts: 8,
    ...BACK_OFF,
  },
  { ErrorEquals: ['States.ALL'], MaxAttempts: 10, ...BACK_OFF },
];

/** If an upgrade reaches a dag's machine first, the earlier functions would fail the run of an execution that died. */
const AWAIT_UPGRADE = { ErrorEquals: [CALL_NOT_UNDERSTOOD], MaxAttempts: 1440, IntervalSeconds: 60, BackoffRate: 1 };

/** Not a Succeed state, on which cfn-lint refuses an OutputPath. */
const GIVE_RESULT = { Type: 'Pass', OutputPath: '$.result', End: true };

function payload(parameters: object) {
  const caller = { 'arn.$': '$$.Execution.Id', 'redrive.$': '$$.Execution.RedriveCount' };
  return { ...parameters, protocol: PROTOCOL, caller };
}

function invoke(fn: Substitution, parameters: object, transition: object) {
  const call = { Type: 'Task', Resource: ref(fn), Parameters: payload(parameters) };
  return { ...call, TimeoutSeconds: STEP_SECONDS + 15, Retry: LAMBDA_RETRY, ...transition };
}

/** Hands the control function a task token, and waits until somebody answers it. */
function park(Comment: string, parameters: object) {
  const Payload = payload({ ...parameters, 'token.$': '$$.Task.Token' });
  return {
    Type: 'Task',
    Comment,
    Resource: ref('InvokeAndWait'),
    Parameters: { FunctionName: ref('ControlFunction'), Payload },
  };
}

/** For a state that only saves time, so that its failure is no reason to fail. */
function bestEffort(Next: string) {
  const Retry = [
    { ErrorEquals: ['States.Timeout', ...VERDICTS], MaxAttempts: 0 },
    { ErrorEquals: ['States.ALL'], MaxAttempts: 4, ...BACK_OFF },
  ];
  return { ResultPath: null, Retry, Catch: [{ ErrorEquals: ['States.ALL'], ResultPath: null, Next }], Next };
}

function choose(routes: Record<string, string>, otherwise: string, variable = '$.next') {
  const Choices = Object.entries(routes).map(([value, Next]) => ({ Variable: variable, StringEquals: value, Next }));
  return { Type: 'Choice', Choices, Default: otherwise };
}

export function jobDefinition(): Definition {
  return {
    Comment: 'Runs one task: starts its job or reconnects to it, and follows it to its end.',
    StartAt: 'Step',
    States: {
      Step: invoke('JobFunction', { op: 'step', 'state.$': '$' }, { Next: 'What next?' }),
      'What next?': choose({ wait: 'Wait', park: 'Park', wake: 'Wake others' }, 'Advance the run'),
      Wait: { Type: 'Wait', SecondsPath: '$.waitSeconds', Next: 'Step' },
      Park: {
        ...park('Waits to be woken. A timeout here is no fault: the task looks for itself, and parks again.', {
          op: 'park',
          'waiter.$': '$.waiter',
        }),
        TimeoutSecondsPath: '$.waitSeconds',
        ...bestEffort('Step'),
      },
      'Wake others': invoke('ControlFunction', { op: 'wake', 'queues.$': '$.queues' }, bestEffort('And then?')),
      'And then?': choose({ park: 'Park' }, 'Wait', '$.afterWake'),
      'Advance the run': invoke('ControlFunction', { op: 'advance', 'ended.$': '$' }, { End: true }),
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

/** It is the same for every dag, since it holds no task. */
export function dagDefinition(): Definition {
  const dag = ref('Dag');
  const begin = { op: 'begin', dag, 'input.$': '$$.Execution.Input', 'startedAt.$': '$$.Execution.StartTime' };
  const ofRun = { dag, 'run.$': '$.run' };
  return {
    Comment: `Runs the dag ${dag}. Start it with {} or {"date": "2026-03-01"}.`,
    StartAt: 'Begin run',
    States: {
      'Begin run': invoke('ControlFunction', begin, { Retry: [AWAIT_UPGRADE, ...LAMBDA_RETRY], Next: 'Run it here?' }),
      'Run it here?': choose({ wait: 'Wait for the tasks' }, 'Nothing to run'),
      'Wait for the tasks': {
        ...park('Each task has an execution of the job machine. A timeout here is no fault.', {
          op: 'await',
          ...ofRun,
        }),
        TimeoutSecondsPath: '$.waitSeconds',
        ...bestEffort('Finish run'),
      },
      // It throws if the run failed. A redrive enters a Task state again, while a Fail state would only fail again.
      'Finish run': invoke(
        'ControlFunction',
        { op: 'finish', ...ofRun },
        { Catch: [{ ErrorEquals: [RUN_GOES_ON], ResultPath: null, Next: 'Wait for the tasks' }], End: true },
      ),
      'Nothing to run': GIVE_RESULT,
    },
  };
}
