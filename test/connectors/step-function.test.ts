import {
  DescribeExecutionCommand,
  DescribeStateMachineCommand,
  SFNClient,
  StartExecutionCommand,
  StopExecutionCommand,
} from '@aws-sdk/client-sfn';
import { mockClient } from 'aws-sdk-client-mock';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { stepFunctionConnector } from '../../lib/connectors/step-function/connector.js';
import { attemptOf, thrownBy, virtualClock } from './harness.js';

const machine = 'arn:aws:states:eu-west-1:123456789012:stateMachine:dbt';
let sfn: ReturnType<typeof mockClient>;
// Not as the file loads: if all its tests are filtered out, no hook would put the real client back.
beforeAll(() => {
  sfn = mockClient(SFNClient);
});
const awsError = (name) => Object.assign(new Error('because'), { name });

// Test files share a worker, and the next one needs the real client.
afterAll(() => sfn.restore());
beforeEach(() => {
  sfn.reset();
  sfn.on(DescribeStateMachineCommand).resolves({ type: 'STANDARD' });
  sfn.on(DescribeExecutionCommand).rejects(awsError('ExecutionDoesNotExist'));
});

async function setUp(stateMachineArn = machine) {
  const clock = virtualClock();
  const task = attemptOf(stepFunctionConnector, { stateMachineArn, input: { day: '1' } }, undefined, clock);
  await task.prepare();
  return { clock, task, id: `arn:aws:states:eu-west-1:123456789012:execution:dbt:${task.call.key}` };
}

describe('a start', () => {
  it("is named by the key, and sent once to the state machine's region", async () => {
    const { task, id } = await setUp();
    sfn.on(StartExecutionCommand).resolves({ executionArn: id });
    expect(await task.submit()).toMatchObject({ kind: 'started', job: { id, url: expect.stringContaining(id) } });
    const { args, thisValue: client } = sfn.commandCalls(StartExecutionCommand)[0];
    expect(args[0].input).toEqual({ stateMachineArn: machine, name: task.call.key, input: '{"day":"1"}' });
    expect([await client.config.region(), await client.config.maxAttempts()]).toEqual(['eu-west-1', 1]);
  });

  it.each([machine, `${machine}:live`])('of %s meets its own closed execution before reads show it', async (arn) => {
    const { task, id } = await setUp(arn);
    sfn.on(StartExecutionCommand).rejects(awsError('ExecutionAlreadyExists'));
    expect(await task.resend()).toMatchObject({ kind: 'started', job: { id }, existing: true });
  });

  it('is not resent if the execution shows, or once its name would be free again', async () => {
    const { clock, task } = await setUp();
    clock.advance(91 * 86_400);
    expect((await task.resend()).kind).toBe('lost');
    sfn.on(DescribeExecutionCommand).resolves({ status: 'RUNNING' });
    expect(await task.resend()).toMatchObject({ kind: 'started', existing: true });
    expect(sfn.commandCalls(StartExecutionCommand)).toEqual([]);
  });

  it.each([machine, `${machine}:live`])(
    'of %s is refused if it is Express, which a resend would run again',
    async (arn) => {
      sfn.on(DescribeStateMachineCommand, { stateMachineArn: machine }).resolves({ type: 'EXPRESS' });
      expect(await thrownBy(setUp(arn))).toMatchObject({ name: 'ExpressNotSupported', persistence: 'lasting' });
    },
  );

  it('is rejected for an unknown state machine', async () => {
    sfn.on(DescribeStateMachineCommand).rejects(awsError('StateMachineDoesNotExist'));
    const { task } = await setUp();
    sfn.on(StartExecutionCommand).rejects(awsError('StateMachineDoesNotExist'));
    expect(await task.submit()).toMatchObject({ kind: 'rejected', error: { name: 'UnknownStateMachine' } });
  });

  it.each([
    ['AccessDeniedException', 'PermissionDenied', 'lasting', true],
    ['ThrottlingException', 'RateLimited', 'passing', true],
    ['TimeoutError', 'VendorUnavailable', 'passing', false],
  ])('that meets %s is %s', async (thrown, name, persistence, noEffect) => {
    const { task } = await setUp();
    sfn.on(StartExecutionCommand).rejects(awsError(thrown));
    expect(await thrownBy(task.submit())).toMatchObject({ name, persistence, noEffect });
  });
});

describe('an execution', () => {
  it.each([
    [{ status: 'RUNNING' }, { state: 'active' }],
    [{ status: 'PENDING_REDRIVE' }, { state: 'active' }],
    [{ status: 'SUCCEEDED', output: '{"id":9007199254740993}' }, { output: { id: '9007199254740993' } }],
    [
      { status: 'SUCCEEDED', output: '[1]' },
      { state: 'succeeded', output: { result: [1] } },
    ],
    [
      { status: 'FAILED', error: 'Dbt', cause: 'a test' },
      { error: { message: 'The execution ended as FAILED: Dbt: a test' } },
    ],
    [{ status: 'TIMED_OUT' }, { state: 'failed', error: { name: 'JobTimedOut' } }],
    [{ status: 'ABORTED' }, { state: 'cancelled' }],
  ])('described as %j is %j', async (described, status) => {
    const { task, id } = await setUp();
    sfn.on(DescribeExecutionCommand).resolves(described);
    expect(await task.status(id)).toMatchObject(status);
  });

  it('is lost only after staying missing for a minute, however late it was started', async () => {
    const { clock, task, id } = await setUp();
    clock.advance(3600);
    const first = await task.status(id);
    clock.advance(59);
    const second = await task.status(id, first.memo);
    clock.advance(1);
    expect([first.state, second.state, (await task.status(id, second.memo)).state]).toEqual([
      'active',
      'active',
      'lost',
    ]);
  });

  it('of an Express state machine is never taken for lost', async () => {
    const { task, id } = await setUp();
    const error = await thrownBy(task.status(id.replace(':execution:', ':express:')));
    expect(error).toMatchObject({ name: 'ExpressNotSupported', persistence: 'final' });
  });

  it('is stopped by a cancel', async () => {
    const { task, id } = await setUp();
    sfn.on(StopExecutionCommand).resolves({});
    await task.cancel(id);
    expect(sfn.commandCalls(StopExecutionCommand, { executionArn: id })).toHaveLength(1);
  });
});

describe('pasted input', () => {
  const page = `https://console.aws.amazon.com/states/home#/statemachines/view/${encodeURIComponent(machine)}?type=standard`;

  it.each([` ${machine}\n`, page])('names the state machine: %j', (stateMachineArn) => {
    expect(stepFunctionConnector.task({ stateMachineArn }).options).toEqual({ stateMachineArn: machine });
  });

  it.each([
    [{ stateMachineArn: 'dbt' }, /state machine's ARN/],
    [{ stateMachineArn: machine, input: '{}' }, /not JSON text/],
    [{ stateMachineArn: machine, inputs: {} }, /the keys are/],
  ])('is explained: %j', (options, cause) => expect(stepFunctionConnector.task(options).problem).toMatch(cause));
});
