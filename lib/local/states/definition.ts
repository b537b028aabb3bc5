import * as z from 'zod';
import { TemplateError } from '../errors.js';
import { parseOrReject } from '../template/assembly.js';

// Strict schemas, so that what the engine cannot run, such as JSONata and Assign, is refused and never ignored.

export const RUN_CHILD = 'arn:aws:states:::states:startExecution.sync:2';
export const INVOKE_WITH_TOKEN = 'arn:aws:states:::lambda:invoke.waitForTaskToken';

const DEFINITION_BYTES = 1024 * 1024;
const path = z.string().regex(/^\$(\$|\.|\[|$)/, 'must be a JSONPath into the input or the context');
const common = { Comment: z.string().optional(), QueryLanguage: z.literal('JSONPath').optional() };
const filters = { ...common, InputPath: path.nullish(), OutputPath: path.nullish() };
const step = { ...filters, Next: z.string().optional(), End: z.literal(true).optional() };
const shaping = { ...step, Parameters: z.json().optional(), ResultPath: path.nullish() };
const errorEquals = z
  .array(z.string())
  .min(1)
  .refine((names) => names.length === 1 || !names.includes('States.ALL'), 'States.ALL must stand alone');
const wildcardLast = (handlers: { ErrorEquals: string[] }[]) =>
  !handlers.slice(0, -1).some(({ ErrorEquals }) => ErrorEquals.includes('States.ALL'));

const retrier = z.strictObject({
  ...common,
  ErrorEquals: errorEquals,
  IntervalSeconds: z.int().min(1).default(1),
  MaxAttempts: z.int().min(0).default(3),
  BackoffRate: z.number().min(1).default(2),
  MaxDelaySeconds: z.int().min(1).optional(),
  JitterStrategy: z.enum(['NONE', 'FULL']).default('NONE'),
});
const catcher = z.strictObject({ ...common, ErrorEquals: errorEquals, Next: z.string(), ResultPath: path.nullish() });
const work = {
  ...shaping,
  ResultSelector: z.json().optional(),
  Retry: z.array(retrier).refine(wildcardLast, 'States.ALL must come last').default([]),
  Catch: z.array(catcher).refine(wildcardLast, 'States.ALL must come last').default([]),
};

const RULE_KEY =
  /^(And|Or|Not|Variable|Next|Comment|StringMatches|BooleanEquals(Path)?|Is(Null|Present|Numeric|String|Boolean|Timestamp)|(String|Numeric|Timestamp)(Equals|(Less|Greater)Than(Equals)?)(Path)?)$/;
const choiceRule = z
  .looseObject({ Next: z.string() })
  .refine((rule) => Object.keys(rule).every((key) => RULE_KEY.test(key)), 'has a key that is no JSONPath comparison');

const stateSchema = z.discriminatedUnion('Type', [
  z.strictObject({
    Type: z.literal('Task'),
    ...work,
    Resource: z.string(),
    TimeoutSeconds: z.int().min(1).optional(),
    TimeoutSecondsPath: path.optional(),
  }),
  z.strictObject({ Type: z.literal('Parallel'), ...work, Branches: z.array(z.unknown()).min(1) }),
  z.strictObject({ Type: z.literal('Pass'), ...shaping, Result: z.json().optional() }),
  z.strictObject({
    Type: z.literal('Wait'),
    ...step,
    Seconds: z.int().min(0).optional(),
    SecondsPath: path.optional(),
    Timestamp: z.string().optional(),
    TimestampPath: path.optional(),
  }),
  z.strictObject({
    Type: z.literal('Choice'),
    ...filters,
    Choices: z.array(choiceRule).min(1),
    Default: z.string().optional(),
  }),
  z.strictObject({ Type: z.literal('Succeed'), ...filters }),
  z.strictObject({
    Type: z.literal('Fail'),
    ...common,
    Error: z.string().optional(),
    ErrorPath: z.string().optional(),
    Cause: z.string().optional(),
    CausePath: z.string().optional(),
  }),
]);

const branchSchema = z.strictObject({
  ...common,
  StartAt: z.string(),
  States: z.record(z.string().min(1).max(80), z.unknown()),
  TimeoutSeconds: z.int().min(1).optional(),
  Version: z.string().optional(),
});

export type State = z.infer<typeof stateSchema>;
export type StateOf<Type extends State['Type']> = Extract<State, { Type: Type }>;
export type Retrier = z.infer<typeof retrier>;

/** A machine's states by name, those inside Parallel branches included. */
export interface Definition {
  startAt: string;
  timeoutSeconds: number | undefined;
  states: Map<string, State>;
  /** The first state of each branch, by the name of the Parallel state. */
  branches: Map<string, string[]>;
}

function successors(state: State): (string | undefined)[] {
  if (state.Type === 'Choice') return [...state.Choices.map((rule) => rule.Next), state.Default];
  return ['Next' in state ? state.Next : undefined, ...('Catch' in state ? state.Catch.map((each) => each.Next) : [])];
}

export function parseDefinition(text: string, machine: string): Definition {
  const states: Definition['states'] = new Map();
  const branches: Definition['branches'] = new Map();
  const reject = (problem: string) => new TemplateError(`The local engine cannot run ${machine}: ${problem}.`);
  if (Buffer.byteLength(text) > DEFINITION_BYTES) throw reject('its definition is larger than 1 MB');

  function read(source: unknown) {
    const branch = parseOrReject(branchSchema, source, machine);
    const targets: (string | undefined)[] = [branch.StartAt];
    for (const [name, body] of Object.entries(branch.States)) {
      const state = parseOrReject(stateSchema, body, `the state "${name}" of ${machine}`);
      if (states.has(name)) throw reject(`two states are named "${name}"`);
      const goesOn = state.Type !== 'Choice' && state.Type !== 'Succeed' && state.Type !== 'Fail';
      if (goesOn && !state.Next === !state.End) throw reject(`"${name}" needs either Next or End`);
      if (state.Type === 'Task' && state.TimeoutSeconds && state.TimeoutSecondsPath) {
        throw reject(`"${name}" has both TimeoutSeconds and TimeoutSecondsPath`);
      }
      states.set(name, state);
      targets.push(...successors(state));
      if (state.Type !== 'Parallel') continue;
      const starts = state.Branches.map((each) => read(each).StartAt);
      branches.set(name, starts);
    }
    const missing = targets.find((name) => name !== undefined && !Object.hasOwn(branch.States, name));
    if (missing) throw reject(`it has no state "${missing}"`);
    return branch;
  }

  let source: unknown;
  try {
    source = JSON.parse(text);
  } catch {
    throw reject('its definition is not JSON');
  }
  const { StartAt, TimeoutSeconds } = read(source);
  return { startAt: StartAt, timeoutSeconds: TimeoutSeconds, states, branches };
}

const invokeParameters = z.strictObject({
  FunctionName: z.string(),
  Payload: z.json().optional(),
  'Payload.$': z.string().optional(),
});

/** Throws a `TemplateError` unless the engine can run every state. */
export function checkDefinition(text: string, machine: string, isFunction: (nameOrArn: string) => boolean): void {
  for (const [name, state] of parseDefinition(text, machine).states) {
    if (state.Type !== 'Task' || state.Resource === RUN_CHILD) continue;
    const subject = `the state "${name}" of ${machine}`;
    const called =
      state.Resource === INVOKE_WITH_TOKEN
        ? parseOrReject(invokeParameters, state.Parameters, subject).FunctionName
        : state.Resource;
    if (!isFunction(called)) throw new TemplateError(`The local engine cannot run ${subject}: it calls ${called}.`);
  }
}
