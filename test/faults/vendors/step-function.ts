import { CfnStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { stepFunction as stepFunctionTask } from '../../../lib/index.js';

// A user's own state machine, which the engine runs. Its input, not the plan, says how a job goes.

const MACHINE = 'arn:aws:states:us-east-1:123456789012:stateMachine:work';
const STATES = { RUNNING: 'running', SUCCEEDED: 'succeeded', FAILED: 'failed', ABORTED: 'cancelled' };

const DEFINITION = {
  StartAt: 'Work',
  States: {
    Work: { Type: 'Wait', SecondsPath: '$.seconds', Next: 'Fails?' },
    'Fails?': {
      Type: 'Choice',
      Choices: [{ Variable: '$.fails', BooleanEquals: true, Next: 'Fail' }],
      Default: 'Done',
    },
    Fail: { Type: 'Fail', Error: 'AsPlanned' },
    Done: { Type: 'Succeed' },
  },
};

export const stepFunction = {
  name: 'stepFunction',
  tasks: {
    stepFunction: {
      make: ({ seconds = 3, fails = false, ...options }, tag) =>
        stepFunctionTask({ stateMachineArn: MACHINE, input: { tag, seconds, fails }, ...options }),
      random: ({ pick, chance }) => ({ seconds: pick([0, 20]), fails: chance(0.2) }),
    },
  },
  addToStack: (stack) =>
    new CfnStateMachine(stack, 'Work', {
      stateMachineName: 'work',
      roleArn: 'arn:aws:iam::123456789012:role/work',
      definitionString: JSON.stringify(DEFINITION),
    }),
  serves: ({ input = {} }) => input.stateMachineArn === MACHINE || input.executionArn?.includes(':execution:work:'),
  jobs: (_standIn, engine) =>
    engine
      .executions()
      .filter(({ stateMachineArn }) => stateMachineArn === MACHINE)
      .map(({ executionArn: id, status, stopDate: endedAt, input: request }) => ({
        id,
        state: STATES[status],
        endedAt,
        request,
      })),
};
