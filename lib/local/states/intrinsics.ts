import { createHash, randomInt, randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { errorInfo } from '../../model/errors.js';
import { type Json, own } from '../../model/json.js';
import { describeIssues } from '../../model/parsing.js';
import { runtimeFailure } from './failure.js';
import { type Sources, valueAt } from './paths.js';

// The intrinsic functions of the States Language, such as States.Format('{}!', $.name).

const [text, int, value] = [z.string(), z.int(), z.custom<Json>((given) => given !== undefined)];
const [list, object] = [z.array(value), z.record(z.string(), value)];
const hashName = z.enum(['MD5', 'SHA-1', 'SHA-256', 'SHA-384', 'SHA-512']);
const LONGEST_RANGE = 1000;

function taking<Args extends unknown[]>(schema: z.ZodType<Args>, apply: (...args: Args) => Json | undefined) {
  return (args: Json[]) => apply(...schema.parse(args));
}

const range = (length: number) => Array.from({ length }, (_, index) => index);

function format(template: string, ...values: Json[]): string {
  let used = 0;
  const filled = template.replace(/\\(.)|\{\}/gs, (_, escaped) => escaped ?? asText(values[used++] ?? null));
  if (used !== values.length) throw new Error(`it has ${used} places for ${values.length} values`);
  return filled;
}

const asText = (given: Json) => (typeof given === 'string' ? given : JSON.stringify(given));

const FUNCTIONS: Record<string, (args: Json[]) => Json | undefined> = {
  Array: (items) => items,
  ArrayContains: taking(z.tuple([list, value]), (items, sought) => items.some((i) => isDeepStrictEqual(i, sought))),
  ArrayGetItem: taking(z.tuple([list, int]), (items, index) => items[index]),
  ArrayLength: taking(z.tuple([list]), (items) => items.length),
  ArrayPartition: taking(z.tuple([list, int.positive()]), (items, size) =>
    range(Math.ceil(items.length / size)).map((part) => items.slice(part * size, (part + 1) * size)),
  ),
  ArrayRange: taking(z.tuple([int, int, int]), (first, last, step) => {
    const length = Math.floor((last - first) / step) + 1;
    return step !== 0 && length <= LONGEST_RANGE ? range(length).map((index) => first + index * step) : undefined;
  }),
  ArrayUnique: taking(z.tuple([list]), (items) =>
    items.filter((item, index) => items.findIndex((other) => isDeepStrictEqual(item, other)) === index),
  ),
  Base64Decode: taking(z.tuple([text]), (encoded) => Buffer.from(encoded, 'base64').toString()),
  Base64Encode: taking(z.tuple([text]), (plain) => Buffer.from(plain).toString('base64')),
  Format: taking(z.tuple([text], value), format),
  Hash: taking(z.tuple([value, hashName]), (data, name) =>
    createHash(name.replace('-', '')).update(asText(data)).digest('hex'),
  ),
  JsonMerge: taking(z.tuple([object, object, z.literal(false)]), (first, second, _deep) => ({ ...first, ...second })),
  JsonToString: taking(z.tuple([value]), (given) => JSON.stringify(given)),
  MathAdd: taking(z.tuple([z.number(), z.number()]), (a, b) => Math.round(a) + Math.round(b)),
  MathRandom: taking(z.tuple([int, int], int), (from, to, ..._seed) => randomInt(from, to)),
  StringSplit: taking(z.tuple([text, text]), (whole, separators) =>
    [...separators].reduce((parts, each) => parts.flatMap((part) => part.split(each)), [whole]).filter(Boolean),
  ),
  StringToJson: taking(z.tuple([text]), (json) => JSON.parse(json)),
  UUID: taking(z.tuple([]), () => randomUUID()),
};

function call(name: string, args: Json[]): Json {
  try {
    const apply = own(FUNCTIONS, name);
    if (!apply) throw new Error('there is no such function');
    const result = apply(args);
    if (result === undefined) throw new Error('an argument is out of range');
    return result;
  } catch (error) {
    const reason = error instanceof z.ZodError ? `argument ${describeIssues(error)}` : errorInfo(error).message;
    throw runtimeFailure(`States.${name} failed: ${reason}.`);
  }
}

/** A function's name and bracket, a quoted text, a path, a plain JSON value, or any other character. */
const TOKEN = /States\.\w+\s*\(|'(?:\\.|[^'\\])*'|\$(?:\[(?:'[^']*'|[^\]'])*\]|[^,)[\s])*|[\w.+-]+|\S/gs;
const PLAIN_VALUE = /^(true|false|null|-?\d+(\.\d+)?([eE][+-]?\d+)?)$/;

/** What a field whose name ends in `.$` comes to: a path, or a call of an intrinsic function. */
export function evaluate(expression: string, sources: Sources): Json {
  if (expression.startsWith('$')) return valueAt(expression, sources);
  const tokens: string[] = expression.match(TOKEN) ?? [];
  const malformed = () => runtimeFailure(`'${expression}' is neither a JSONPath nor an intrinsic function.`);

  /** A template keeps its backslashes, with which States.Format tells a plain brace from a place. */
  function readValue(isTemplate: boolean): Json {
    const token = tokens.shift() ?? '';
    if (token.startsWith('$')) return valueAt(token, sources);
    if (PLAIN_VALUE.test(token)) return JSON.parse(token);
    if (/^'.*'$/s.test(token)) return isTemplate ? token.slice(1, -1) : token.slice(1, -1).replace(/\\(.)/gs, '$1');
    const name = /^States\.(\w+)\s*\($/.exec(token)?.[1];
    if (name === undefined) throw malformed();
    const args: Json[] = [];
    while (tokens[0] !== ')') {
      if (args.length > 0 && tokens.shift() !== ',') throw malformed();
      args.push(readValue(name === 'Format' && args.length === 0));
    }
    tokens.shift();
    return call(name, args);
  }

  const result = readValue(false);
  if (tokens.length > 0) throw malformed();
  return result;
}
