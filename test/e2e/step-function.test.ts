import { CfnStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { expect, test } from 'vitest';
import { dag, stepFunction } from '../../lib/index.js';
import { ConnectionReset } from '../../lib/local/engine.js';
import { sharedWorld } from '../connectors/shared-world.js';

// Here the user's machine runs on the engine's own Step Functions, not on the stand-in.
const DEFINITION = {
  StartAt: 'Work',
  States: {
    Work: { Type: 'Wait', SecondsPath: '$.seconds', Next: 'Judge' },
    Judge: { Type: 'Choice', Choices: [{ Variable: '$.model', StringEquals: 'bad', Next: 'Fail' }], Default: 'Done' },
    Fail: { Type: 'Fail', Error: 'DbtError', Cause: 'The model did not compile.' },
    Done: { Type: 'Succeed' },
  },
};
const run = (input, options = {}) =>
  stepFunction({ stateMachineArn: '{{ vars.dbt }}', input, pollSeconds: 20, ...options });

const vars = {};
const world = sharedWorld(
  {
    vars,
    dags: [
      dag('chain', {
        params: { model: 'orders' },
        tasks: {
          build: run({ seconds: 30, model: '{{ params.model }}' }, { retries: 1 }),
          publish: run({ seconds: 1, model: '{{ tasks.build.output.model }}' }, { after: ['build'] }),
        },
      }),
      dag('unknown', {
        tasks: { build: stepFunction({ stateMachineArn: 'arn:aws:states:us-east-1:123456789012:stateMachine:nope' }) },
      }),
    ],
  },
  {},
  (stack) => {
    const roleArn = 'arn:aws:iam::123456789012:role/dbt';
    const props = { stateMachineName: 'dbt', roleArn, definitionString: JSON.stringify(DEFINITION) };
    vars.dbt = new CfnStateMachine(stack, 'Dbt', props).attrArn;
  },
);

/** Counts from now: the executions of the user's machine. */
function watch() {
  const own = () => world.engine.executions().filter(({ stateMachineArn }) => stateMachineArn.endsWith(':dbt'));
  const before = own().length;
  return () => own().slice(before);
}

test("a machine of the same app runs once despite a lost reply, and its output is the next task's input", async () => {
  const executions = watch();
  world.engine.intercept = async (call, forward) => {
    if (call.action !== 'StartExecution' || call.caller.kind !== 'function') return forward();
    world.engine.intercept = undefined;
    await forward();
    throw new ConnectionReset();
  };
  const model = 'o"rders {{ ds }}';

  const { build, publish } = await world.complete('chain', { model });

  expect(executions().map(({ executionArn }) => executionArn)).toEqual([build.jobId, publish.jobId]);
  expect(build).toMatchObject({ decision: 'adopted', url: expect.stringContaining(build.jobId) });
  expect(publish).toMatchObject({ state: 'succeeded', output: { model } });
});

test('a failed execution is retried under a new name, and gives its error and cause', async () => {
  const executions = watch();

  const { build } = await world.complete('chain', { model: 'bad' });

  expect(executions().map(({ status }) => status)).toEqual(['FAILED', 'FAILED']);
  expect(build.error).toEqual({
    name: 'JobFailed',
    message: expect.stringMatching(/DbtError: The model did not compile/),
  });
});

test("a stop from the console stops the user's execution", async () => {
  const executions = watch();

  await world.stop(await world.begin('chain'));

  expect((await world.tasks('chain')).build.state).toBe('cancelled');
  expect(executions().map(({ status }) => status)).toEqual(['ABORTED']);
});

test('an unknown state machine fails the task at once', async () => {
  expect((await world.complete('unknown')).build.error.name).toBe('UnknownStateMachine');
  expect(world.elapsedSeconds()).toBe(0);
});
