import type { Json, JsonObject } from '../../model/json.js';
import { evaluate } from './intrinsics.js';
import { isObject, type Sources, valueAt, withResult } from './paths.js';

// How data flows through a state: InputPath and Parameters on the way in; ResultSelector, ResultPath and OutputPath out.

interface DataFields {
  InputPath?: string | null;
  Parameters?: Json;
  ResultSelector?: Json;
  ResultPath?: string | null;
  OutputPath?: string | null;
}

/** A null path selects an empty object. */
function select(path: string | null | undefined, sources: Sources): Json {
  return path === null ? {} : valueAt(path ?? '$', sources);
}

function fill(template: Json, sources: Sources): Json {
  if (Array.isArray(template)) return template.map((item) => fill(item, sources));
  if (!isObject(template)) return template;
  const fields = Object.entries(template).map(([name, value]) =>
    name.endsWith('.$') ? [name.slice(0, -2), evaluate(String(value), sources)] : [name, fill(value, sources)],
  );
  return Object.fromEntries(fields);
}

/** A state's input before its Parameters, which is what a Task's `TimeoutSecondsPath` reads. */
export const selectedInputOf = ({ InputPath }: DataFields, sources: Sources): Json => select(InputPath, sources);

/** A state's effective input. */
export function inputOf(state: DataFields, sources: Sources): Json {
  const input = selectedInputOf(state, sources);
  return state.Parameters === undefined ? input : fill(state.Parameters, { ...sources, input });
}

/** A state's or a catcher's output, from its raw input and its result. */
export function outputOf(state: DataFields, { input, context }: Sources, result: Json): Json {
  const { ResultSelector, ResultPath = '$', OutputPath } = state;
  const selected = ResultSelector === undefined ? result : fill(ResultSelector, { input: result, context });
  const combined = ResultPath === null ? input : withResult(input, ResultPath, selected);
  return select(OutputPath, { input: combined, context });
}

/** A field that can be given directly or by a path, such as `Seconds` or `SecondsPath`. */
export function optionOf(state: object, name: string, sources: Sources): Json | undefined {
  const { [name]: direct, [`${name}Path`]: path } = state as JsonObject;
  return path === undefined ? direct : evaluate(String(path), sources);
}
