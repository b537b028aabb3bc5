import { errorInfo } from '../../model/errors.js';
import type { Json, JsonObject } from '../../model/json.js';
import type { Origin } from '../calls.js';
import type { Context } from '../context.js';
import { AwsError } from '../errors.js';
import type { Functions } from '../lambda/functions.js';
import { INVOKE_WITH_TOKEN, RUN_CHILD } from './definition.js';
import type { ExecutionSummary } from './execution.js';
import { payloadText, StateFailure } from './failure.js';
import type { TaskTokens } from './task-tokens.js';
import type { TaskRun } from './walker.js';

export interface TaskServices {
  context: Context;
  functions: Functions;
  origin: Origin;
  tokens: TaskTokens;
  whenClosed(executionArn: string): Promise<ExecutionSummary>;
}

const CHILD = { resourceType: 'states', resource: 'startExecution.sync:2' };
const CALLBACK = { resourceType: 'lambda', resource: 'invoke.waitForTaskToken' };

/** Any other resource is a function's ARN. `labels` go on the history's events. */
const INTEGRATIONS = new Map([
  [RUN_CHILD, { labels: CHILD, run: runChild }],
  [INVOKE_WITH_TOKEN, { labels: CALLBACK, run: runUntilCallback }],
]);

/** What a state sees when a service refuses its call, or the call gets no answer. */
function refusal(service: string, error: unknown): StateFailure {
  const name = error instanceof AwsError ? error.name.replace(/(Exception)?$/, 'Exception') : 'SdkClientException';
  return new StateFailure(`${service}.${name}`, errorInfo(error).message);
}

/** One attempt of a Task state, with its history events and its timeout. */
export async function runTask(task: TaskRun, services: TaskServices): Promise<Json> {
  const { name, resource, timeoutSeconds, record } = task;
  const { labels, run = runFunction } = INTEGRATIONS.get(resource) ?? {};
  const kind = labels ? 'Task' : 'LambdaFunction';
  const input = JSON.stringify(task.input);
  record(`${kind}Scheduled`, labels ? { ...labels, parameters: input } : { resource, input });
  record(`${kind}Started`, labels);
  const scope = task.scope.child();
  try {
    const result = await new Promise<Json>((resolve, reject) => {
      if (timeoutSeconds) scope.after(timeoutSeconds * 1000, () => reject(new StateFailure('States.Timeout', '')));
      scope.guard(run({ ...task, scope }, services)).then(resolve, reject);
    });
    record(`${kind}Succeeded`, { ...labels, output: payloadText(result, name) });
    return result;
  } catch (failure) {
    if (failure instanceof StateFailure) {
      const { error = '', cause = '' } = failure;
      record(`${kind}${error === 'States.Timeout' ? 'TimedOut' : 'Failed'}`, { ...labels, error, cause });
    }
    throw failure;
  } finally {
    scope.close();
  }
}

async function runFunction({ resource, input }: TaskRun, { functions, origin }: TaskServices): Promise<Json> {
  const { payload, failed } = await functions.invoke(resource, input, origin).catch((error) => {
    throw refusal('Lambda', error);
  });
  if (!failed) return payload;
  throw new StateFailure(String((payload as JsonObject).errorType), JSON.stringify(payload));
}

/**
 * The function's reply only submits the task, and its error fails it. The token is good from the start, so an answer
 * may overtake the reply: the execution then goes on while the function is still running.
 */
async function runUntilCallback(task: TaskRun, services: TaskServices): Promise<Json> {
  const { FunctionName, Payload = {} } = task.input as JsonObject;
  const answer = services.tokens.answerTo(task.token as string, task.scope);
  const invocation = runFunction({ ...task, resource: String(FunctionName), input: Payload }, services);
  const reply = await Promise.race([invocation, answer.catch(() => {}).then(() => null)]);
  if (task.scope.closed) return null;
  task.record('TaskSubmitted', { ...CALLBACK, output: JSON.stringify({ Payload: reply, StatusCode: 200 }) });
  return answer;
}

async function runChild({ input, scope, record }: TaskRun, services: TaskServices): Promise<Json> {
  const { StateMachineArn = null, Name, Input = {} } = input as JsonObject;
  const call = (action: string, request: JsonObject) =>
    services.context.callAws({ kind: 'aws', service: 'states', action, input: request }, services.origin);
  const started = await call('StartExecution', {
    stateMachineArn: StateMachineArn,
    input: typeof Input === 'string' ? Input : JSON.stringify(Input),
    ...(Name === undefined ? {} : { name: Name }),
  }).catch((error) => {
    throw refusal('StepFunctions', error);
  });
  const { executionArn } = started as { executionArn: string };
  const spare = scope.defer(() => {
    const cause = `The Task state in execution ${services.origin.caller.executionArn} was aborted.`;
    // On AWS too this is best effort: if the stop fails, the child runs on.
    call('StopExecution', { executionArn, cause }).catch(() => {});
  });
  if (scope.closed) return null;
  record('TaskSubmitted', { ...CHILD, output: JSON.stringify({ ExecutionArn: executionArn }) });
  const child = await services.whenClosed(executionArn);
  spare();
  const described = {
    ExecutionArn: executionArn,
    StateMachineArn: child.stateMachineArn,
    Name: child.name,
    Status: child.status,
    StartDate: child.startDate,
    StopDate: child.stopDate ?? null,
    RedriveCount: child.redriveCount,
    InputDetails: { Included: true },
  };
  if (child.output === undefined) {
    const fields = Object.entries({ ...described, Input: child.input, Error: child.error, Cause: child.cause });
    // AWS sorts the fields, which matters to a Choice that matches this text against a pattern.
    const cause = Object.fromEntries(fields.sort(([a], [b]) => (a < b ? -1 : 1)));
    throw new StateFailure('States.TaskFailed', JSON.stringify(cause));
  }
  const payloads = { Input: JSON.parse(child.input), Output: JSON.parse(child.output) };
  return { ...described, ...payloads, OutputDetails: { Included: true } };
}
