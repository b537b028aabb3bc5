import { ExecutionError, StateMachine, type StateMachineDefinition } from 'aws-local-stepfunctions';
import { errorInfo } from '../../model/errors.js';
import type { Json, JsonObject } from '../../model/json.js';
import type { StateOf } from './definition.js';
import { StateFailure } from './failure.js';

// aws-local-stepfunctions evaluates every path, template, intrinsic function and Choice rule. It is given one state at
// a time, because a whole machine would wait on the process's own timers and could not be redriven. It never sees a
// Task, so it cannot call AWS.

/** The context object, `$$`. */
export type ExecutionContext = JsonObject;

/** The library overwrites `$$.Execution.Input` and `StartTime`, so the real context is passed one level down. */
const CONTEXT_ROOT = /(^|[(,]\s*)\$\$/g;
const HOLDS_PATH = /(\.\$|Path|^Variable)$/;

function retarget(value: unknown, key = ''): unknown {
  if (typeof value === 'string') {
    return HOLDS_PATH.test(key) ? value.replace(CONTEXT_ROOT, (root) => `${root}.Real`) : value;
  }
  if (Array.isArray(value)) return value.map((item) => retarget(item));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, retarget(item, name)]));
}

/**
 * Mends a Choice rule for the library. There `IsPresent: false`, and each test like it, never matches; and
 * `StringMatches` throws on anything but text, and takes `?` for a wildcard.
 */
function asAwsReadsIt(rule: Record<string, unknown>): Record<string, unknown> {
  const { Next, ...test } = rule;
  const negative = Object.keys(test).find((key) => key.startsWith('Is') && test[key] === false);
  if (negative) return { Next, Not: { ...test, [negative]: true } };
  if (typeof test.StringMatches === 'string') {
    const StringMatches = test.StringMatches.replaceAll('?', '\\?');
    return {
      Next,
      And: [
        { Variable: test.Variable, IsString: true },
        { ...test, StringMatches },
      ],
    };
  }
  const each = (rules: unknown) => (rules as (typeof rule)[]).map(asAwsReadsIt);
  if (test.And) return { Next, And: each(test.And) };
  if (test.Or) return { Next, Or: each(test.Or) };
  return test.Not ? { Next, Not: each([test.Not])[0] } : rule;
}

/** The library's `*` stops at the end of a line. A Choice gives only a state's name, so it can be shown other text. */
function onOneLine<T>(value: T): T {
  return JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === 'string' ? each.replaceAll('\n', '\u240a').replaceAll('\r', '\u240d') : each,
  );
}

export type Evaluator = (input: Json, context: ExecutionContext, result?: Json) => Promise<Json> | Json;

function evaluator(first: object, others: object = {}): Evaluator {
  const definition = { StartAt: 'first', States: { ...others, first } } as StateMachineDefinition;
  const machine = new StateMachine(definition, { validationOptions: { noValidate: true } });
  return (input, Real, Result = null) =>
    (machine.run(input, { context: { Real, Result } }).result as Promise<Json>).catch((error) => {
      const { name, message } = errorInfo(error instanceof ExecutionError ? error.cause : error);
      throw new StateFailure(name.startsWith('States.') ? name : 'States.Runtime', message);
    });
}

function pick(source: object, keys: string[]): object | undefined {
  // `$` is each path's default, and the library misreads it as a ResultPath.
  const entries = Object.entries(source).filter(
    ([key, value]) => keys.includes(key) && value !== undefined && value !== '$',
  );
  return entries.length > 0 ? (retarget(Object.fromEntries(entries)) as object) : undefined;
}

function cached<Key extends object>(build: (key: Key) => Evaluator): (key: Key) => Evaluator {
  const built = new WeakMap<Key, Evaluator>();
  return (key) => {
    const found = built.get(key) ?? build(key);
    built.set(key, found);
    return found;
  };
}

const inputAfter = (keys: string[]) =>
  cached((state) => {
    const fields = pick(state, keys);
    return fields ? evaluator({ Type: 'Pass', ...fields, End: true }) : (input) => input;
  });

/** A state's effective input. */
export const inputOf = inputAfter(['InputPath', 'Parameters']);

/** What a Task's `TimeoutSecondsPath` reads. */
export const selectedInputOf = inputAfter(['InputPath']);

/** A state's or a catcher's output, from its raw input and its result. */
export const outputOf = cached((state) => {
  const fields = pick(state, ['ResultSelector', 'ResultPath', 'OutputPath']);
  if (!fields) return (_input, _context, result = null) => result;
  return evaluator({ Type: 'Pass', InputPath: '$$.Result', ...fields, End: true });
});

/** The name of the state that a Choice leads to. */
export const choiceOf = cached(({ Choices, Default }: StateOf<'Choice'>) => {
  const targets = [...Choices.map((rule) => rule.Next), Default];
  const rules = Choices.map((rule, index) => ({ ...asAwsReadsIt(rule), Next: String(index) }));
  const choose = evaluator(
    { Type: 'Choice', Choices: retarget(onOneLine(rules)), Default: Default && String(Choices.length) },
    Object.fromEntries(targets.map((Result, index) => [index, { Type: 'Pass', Result, End: true }])),
  );
  return (input, context) => choose(onOneLine(input), context);
});

const PATH_OPTIONS = ['Seconds', 'Timestamp', 'TimeoutSeconds', 'Error', 'Cause'];

/** Those of a state's fields that can be given directly or by a path, such as `Seconds` or `SecondsPath`. */
export const optionsOf = cached((state: Record<string, unknown>) => {
  const byPath = PATH_OPTIONS.filter((name) => state[`${name}Path`] !== undefined);
  const direct = (pick(state, PATH_OPTIONS) ?? {}) as JsonObject;
  if (byPath.length === 0) return () => direct;
  const paths = Object.fromEntries(byPath.map((name) => [`${name}.$`, state[`${name}Path`]]));
  return evaluator({ Type: 'Pass', Parameters: retarget({ ...direct, ...paths }), End: true });
});
