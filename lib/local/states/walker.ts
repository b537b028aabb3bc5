import type { Json, JsonObject } from '../../model/json.js';
import type { Scope } from '../scope.js';
import { choiceOf } from './choice.js';
import { type Definition, INVOKE_WITH_TOKEN, type Retrier, type State, type StateOf } from './definition.js';
import { inputOf, optionOf, outputOf, selectedInputOf } from './evaluate.js';
import type { Position } from './execution.js';
import { payloadText, retryDelayMs, runtimeFailure, StateFailure } from './failure.js';
import { newTaskToken } from './task-tokens.js';

/** Adds an event to the history. It throws `Stopped` once its branch is over, so nothing happens after that. */
export type Recorder = (type: string, details?: JsonObject) => void;

export class Stopped {}

export interface TaskRun {
  name: string;
  resource: string;
  input: Json;
  timeoutSeconds: number | undefined;
  /** `$$.Task.Token`, for a Task that waits for it. Each attempt has its own. */
  token: string | undefined;
  scope: Scope;
  record: Recorder;
}

/** One execution's surroundings. */
export interface Walk {
  definition: Definition;
  /** The context object, `$$`. */
  context: JsonObject;
  random(): number;
  record: Recorder;
  /** Called for each state and each retry. It may end the execution. */
  transition(type: State['Type']): void;
  runTask(task: TaskRun): Promise<Json>;
}

interface Visit {
  walk: Walk;
  name: string;
  position: Position;
  scope: Scope;
  record: Recorder;
  context: JsonObject;
}

interface Exit {
  output: Json;
  text: string;
  next: string | undefined;
}

/** Takes a machine or a branch from `position` to its end, keeping `position` current. */
export async function walkFrom(walk: Walk, position: Position, scope: Scope): Promise<Json> {
  const record: Recorder = (type, details) => {
    if (!scope.closed) walk.record(type, details);
    if (scope.closed) throw new Stopped();
  };
  let input = JSON.stringify(position.data);
  while (position.state !== undefined) {
    const name = position.state;
    const state = walk.definition.states.get(name) as State;
    record(`${state.Type}StateEntered`, { name, input });
    const { output, text, next } = await withRetries(state, { walk, name, position, scope, record });
    record(`${state.Type}StateExited`, { name, output: text });
    Object.assign(position, { state: next, data: output, branches: undefined });
    input = text;
  }
  return position.data;
}

async function withRetries(state: State, visit: Omit<Visit, 'context'>): Promise<Exit> {
  const { walk, name, position, scope } = visit;
  const EnteredTime = new Date(scope.clock.now()).toISOString();
  const retries = new Map<Retrier, number>();
  for (let RetryCount = 0; ; RetryCount++) {
    const context = { ...walk.context, State: { Name: name, EnteredTime, RetryCount } };
    walk.transition(state.Type);
    if (scope.closed) throw new Stopped();
    try {
      const { output, next } = await attempt(state, { ...visit, context });
      return { output, next, text: payloadText(output, name) };
    } catch (failure) {
      if (!(failure instanceof StateFailure) || !('Retry' in state) || scope.closed) throw failure;
      if (failure.error === 'States.DataLimitExceeded') position.branches = undefined;
      const retrier = state.Retry.find(({ ErrorEquals }) => failure.matches(ErrorEquals));
      const soFar = (retrier && retries.get(retrier)) ?? 0;
      if (retrier && soFar < retrier.MaxAttempts) {
        retries.set(retrier, soFar + 1);
        await scope.sleep(retryDelayMs(retrier, soFar, walk.random));
        position.branches = undefined;
        continue;
      }
      const catcher = state.Catch.find(({ ErrorEquals }) => failure.matches(ErrorEquals));
      if (!catcher) throw failure;
      const caught = { Error: failure.error ?? null, Cause: failure.cause ?? null };
      const output = outputOf(catcher, { input: position.data, context }, caught);
      return { output, next: catcher.Next, text: payloadText(output, name) };
    }
  }
}

async function attempt(state: State, visit: Visit): Promise<Omit<Exit, 'text'>> {
  const { name, position, context } = visit;
  const token = state.Type === 'Task' && state.Resource === INVOKE_WITH_TOKEN ? newTaskToken() : undefined;
  const raw = { input: position.data, context: token ? { ...context, Task: { Token: token } } : context };
  const input = state.Type === 'Fail' ? raw.input : inputOf(state, raw);
  let result = input;
  let next = 'Next' in state ? state.Next : undefined;
  switch (state.Type) {
    case 'Task': {
      const { walk, scope, record } = visit;
      const timeoutSeconds = timeoutOf(state, visit);
      payloadText(input, name);
      result = await walk.runTask({ name, resource: state.Resource, input, timeoutSeconds, token, scope, record });
      break;
    }
    case 'Parallel':
      result = await runBranches(input, visit);
      break;
    case 'Pass':
      if (state.Result !== undefined) result = state.Result;
      break;
    case 'Wait':
      await wait(state, input, visit);
      break;
    case 'Choice':
      next = choiceOf(state, { input, context });
      break;
    case 'Fail': {
      const [error, cause] = ['Error', 'Cause'].map((field) => optionOf(state, field, raw));
      if (isText(error) && isText(cause)) throw new StateFailure(error, cause);
      throw runtimeFailure(`The Error and Cause of '${name}' must be strings.`);
    }
  }
  return { output: outputOf(state, raw, result), next };
}

const isText = (value: unknown) => value === undefined || typeof value === 'string';

function timeoutOf(state: StateOf<'Task'>, { name, position, context }: Visit): number | undefined {
  const input = selectedInputOf(state, { input: position.data, context });
  const seconds = optionOf(state, 'TimeoutSeconds', { input, context });
  if (seconds === undefined) return undefined;
  if (typeof seconds === 'number' && Number.isInteger(seconds) && seconds > 0) return seconds;
  throw runtimeFailure(`'${name}' cannot time out after ${JSON.stringify(seconds)}: it needs a positive whole number.`);
}

async function wait(state: StateOf<'Wait'>, input: Json, { name, scope, context }: Visit): Promise<void> {
  const [Seconds, Timestamp] = ['Seconds', 'Timestamp'].map((field) => optionOf(state, field, { input, context }));
  const isSeconds = typeof Seconds === 'number' && Number.isInteger(Seconds) && Seconds >= 0;
  const ms = isSeconds ? Seconds * 1000 : Date.parse(String(Timestamp)) - scope.clock.now();
  if (Number.isNaN(ms)) {
    const value = JSON.stringify(Seconds ?? Timestamp);
    throw runtimeFailure(`'${name}' cannot wait for ${value}: it needs whole seconds or a time.`);
  }
  if (ms > 0) await scope.sleep(ms);
}

async function runBranches(data: Json, { walk, name, position, scope, record }: Visit): Promise<Json> {
  record('ParallelStateStarted');
  // After a redrive these are already there, and the branches that had ended return at once.
  position.branches ??= (walk.definition.branches.get(name) ?? []).map((state) => ({ state, data }));
  const together = scope.child();
  try {
    const outputs = await Promise.all(position.branches.map((branch) => walkFrom(walk, branch, together)));
    record('ParallelStateSucceeded');
    return outputs;
  } catch (failure) {
    record('ParallelStateFailed');
    throw failure;
  } finally {
    together.close();
  }
}
