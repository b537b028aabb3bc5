import { type JsonValue, query } from 'jsonpath-rfc9535';
import { errorInfo } from '../../model/errors.js';
import { type Json, type JsonObject, own } from '../../model/json.js';
import { runtimeFailure, StateFailure } from './failure.js';

/** What a path can read: `$` is the input, and `$$` the context object. */
export interface Sources {
  input: Json;
  context: JsonObject;
}

type Step = string | number;

const STEP = /\.([^.[\]*\s]+)|\[(-?\d+)\]|\['([^']*)'\]|\["([^"]*)"\]/gy;

/** The steps of a path that names one place. A path with a wildcard, a slice or a filter has none. */
function stepsOf(path: string): Step[] | undefined {
  const found = [...path.slice(1).matchAll(STEP)];
  if (`$${found.map(([text]) => text).join('')}` !== path) return undefined;
  return found.map(([, name, index, quoted, doubleQuoted]) => name ?? quoted ?? doubleQuoted ?? Number(index));
}

export const isObject = (value: Json | undefined): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function child(parent: Json | undefined, step: Step): Json | undefined {
  if (typeof step === 'number') return Array.isArray(parent) ? parent.at(step) : undefined;
  return isObject(parent) ? own(parent, step) : undefined;
}

/** AWS takes `.a-b`, which standard JSONPath writes as `['a-b']`. */
function standardized(path: string): string {
  return path.replace(/'[^']*'|"[^"]*"|(\.?)\.(\w+-[\w-]*)/g, (text, descendants, name) =>
    name ? `${descendants && '..'}['${name}']` : text,
  );
}

/** The value at a path, if there is one. A path that can name several places gives a list. */
export function lookUp(path: string, { input, context }: Sources): Json | undefined {
  const [root, fromRoot] = path.startsWith('$$') ? [context, path.slice(1)] : [input, path];
  const steps = stepsOf(fromRoot);
  if (steps) return steps.reduce<Json | undefined>(child, root);
  try {
    return query(root as JsonValue, standardized(fromRoot)) as Json[];
  } catch (error) {
    throw runtimeFailure(`'${path}' is not a JSONPath: ${errorInfo(error).message}`);
  }
}

export function valueAt(path: string, sources: Sources): Json {
  const value = lookUp(path, sources);
  if (value === undefined) throw runtimeFailure(`The JSONPath '${path}' could not be found in the input.`);
  return value;
}

/** A copy of `input` with `result` at a ResultPath. Objects that are missing on the way are made. */
export function withResult(input: Json, path: string, result: Json): Json {
  const mismatch = () => new StateFailure('States.ResultPathMatchFailure', `Unable to apply ResultPath '${path}'.`);
  function place(parent: Json | undefined = {}, [step, ...rest]: Step[] = []): Json {
    if (step === undefined) return result;
    const old = child(parent, step);
    const isName = typeof step === 'string';
    if (isName && isObject(parent)) return { ...parent, [step]: place(old, rest) };
    if (!isName && Array.isArray(parent) && old !== undefined) return parent.with(step, place(old, rest));
    throw mismatch();
  }
  const steps = stepsOf(path);
  if (!steps) throw mismatch();
  return place(input, steps);
}
