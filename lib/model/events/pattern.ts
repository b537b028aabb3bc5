import { BlockList, isIP } from 'node:net';
import * as z from 'zod';
import { type Json, own } from '../json.js';

// EventBridge's patterns. On AWS it does the matching. This is for the embedded engine, and for an event that a person gives.

const text = z.string();
const scalar = z.union([text, z.number(), z.boolean(), z.null()]);
const oneOrMore = <Each extends z.ZodType>(each: Each) => z.union([each, z.array(each).min(1)]);
const end = z.union([text, z.strictObject({ 'equals-ignore-case': text })]);
const comparison = z.enum(['<', '<=', '=', '>=', '>']);
const wildcard = text.refine((given) => !given.replaceAll(/\\./g, '_').includes('**'), 'EventBridge refuses "**"');

const textMatcher = z.union([
  z.strictObject({ prefix: oneOrMore(end) }),
  z.strictObject({ suffix: oneOrMore(end) }),
  z.strictObject({ 'equals-ignore-case': oneOrMore(text) }),
  z.strictObject({ wildcard: oneOrMore(wildcard) }),
]);

const matcherSchema = z.union([
  scalar,
  textMatcher,
  z.strictObject({ 'anything-but': z.union([oneOrMore(z.union([text, z.number()])), textMatcher]) }),
  z.strictObject({ exists: z.boolean() }),
  z.strictObject({ cidr: z.union([z.cidrv4(), z.cidrv6()]) }),
  z.strictObject({
    numeric: z.union([z.tuple([comparison, z.number()]), z.tuple([comparison, z.number(), comparison, z.number()])]),
  }),
]);
type Matcher = z.output<typeof matcherSchema>;

/** Each field has a list of matchers, of which one must fit, or fields of its own. `$or` has a list of patterns. */
export interface EventPattern {
  [field: string]: Matcher[] | EventPattern | EventPattern[];
}

/** What EventBridge would refuse in a pattern, with the path of the field. */
export function problemIn(pattern: unknown, path = 'pattern'): string | undefined {
  const fields = typeof pattern === 'object' && !Array.isArray(pattern) ? Object.entries(pattern ?? {}) : [];
  if (fields.length === 0) return `${path}: give an object with at least one field, such as { source: ['aws.glue'] }`;
  const problems = fields.map(([field, wanted]: [string, unknown]) => {
    const at = `${path}.${field}`;
    if (field === '$or' && Array.isArray(wanted)) return wanted.map((each) => problemIn(each, at)).find(Boolean);
    if (typeof wanted === 'object' && wanted !== null && !Array.isArray(wanted)) return problemIn(wanted, at);
    if (!Array.isArray(wanted) || wanted.length === 0)
      return `${at}: give a list of the values that match, such as ["a"]`;
    const stray = wanted.findIndex((each) => !matcherSchema.safeParse(each).success);
    return stray < 0 ? undefined : `${at}: EventBridge has no matcher ${JSON.stringify(wanted[stray])}`;
  });
  return problems.find(Boolean);
}

export const patternSchema = z.custom<EventPattern>((given) => problemIn(given) === undefined, {
  error: ({ input }) => problemIn(input),
});

export function matches(pattern: EventPattern, event: Json | undefined): boolean {
  // A field that holds a list matches if any of its elements does.
  if (Array.isArray(event)) return (event.length > 0 ? event : [undefined]).some((each) => matches(pattern, each));
  return Object.entries(pattern).every(([field, wanted]) => {
    const value = typeof event === 'object' && event !== null ? own(event, field) : undefined;
    if (!Array.isArray(wanted)) return matches(wanted, value);
    if (field === '$or') return (wanted as EventPattern[]).some((each) => matches(each, event));
    const leaves = [value]
      .flat(2)
      .filter((leaf): leaf is Leaf => leaf === null || !['object', 'undefined'].includes(typeof leaf));
    return (wanted as Matcher[]).some((matcher) =>
      isObject(matcher) && 'exists' in matcher
        ? matcher.exists === leaves.length > 0
        : leaves.some((leaf) => accepts(matcher, leaf)),
    );
  });
}

type Leaf = z.output<typeof scalar>;

const isObject = (matcher: Matcher): matcher is Exclude<Matcher, Leaf> =>
  typeof matcher === 'object' && matcher !== null;

function accepts(matcher: Matcher, value: Leaf): boolean {
  if (!isObject(matcher)) return matcher === value;
  if ('anything-but' in matcher) return ![matcher['anything-but']].flat().some((each) => accepts(each, value));
  if ('numeric' in matcher) return typeof value === 'number' && isInRange(value, matcher.numeric);
  if (typeof value !== 'string' || 'exists' in matcher) return false;
  if ('cidr' in matcher) return isInBlock(value, matcher.cidr);
  if ('wildcard' in matcher) return [matcher.wildcard].flat().some((each) => fitsWildcard(value, each));
  if ('equals-ignore-case' in matcher) {
    return [matcher['equals-ignore-case']].flat().some((each) => each.toLowerCase() === value.toLowerCase());
  }
  const [ends, method] =
    'prefix' in matcher ? ([matcher.prefix, 'startsWith'] as const) : ([matcher.suffix, 'endsWith'] as const);
  return [ends]
    .flat()
    .some((each) =>
      typeof each === 'string'
        ? value[method](each)
        : value.toLowerCase()[method](each['equals-ignore-case'].toLowerCase()),
    );
}

function isInRange(value: number, [comparison, bound, ...others]: (string | number)[]): boolean {
  if (comparison === undefined) return true;
  const relation = value < Number(bound) ? '<' : value > Number(bound) ? '>' : '=';
  return String(comparison).includes(relation) && isInRange(value, others);
}

function isInBlock(address: string, block: string): boolean {
  const [network = '', bits] = block.split('/');
  const family = isIP(network) === 6 ? 'ipv6' : 'ipv4';
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return isIP(address) === isIP(network) && list.check(address, family);
}

/** Piece by piece, because a regular expression with many stars can take very long. */
function fitsWildcard(value: string, pattern: string): boolean {
  const [first = '', ...others] = pattern.split(/(?<!(?<!\\)\\)\*/).map((piece) => piece.replaceAll(/\\(.)/g, '$1'));
  const last = others.pop();
  if (last === undefined) return value === first;
  let at = value.startsWith(first) ? first.length : -1;
  for (const piece of others) at = at < 0 || !value.includes(piece, at) ? -1 : value.indexOf(piece, at) + piece.length;
  return at >= 0 && value.slice(at).endsWith(last);
}
