import { Fn, Lazy, Reference, Stack, Token, Tokenization } from 'aws-cdk-lib';
import { Construct, type IConstruct } from 'constructs';
import type { DeployedValue, Grant, GrantScope } from '../../model/dag/grants.js';
import { limitPassedBy } from '../../model/dag/size.js';
import type { TaskDefaults } from '../../model/dag/task.js';
import { Refusal } from '../../model/errors.js';
import { type TaskDescription, type TaskFactory, taskFactory } from '../connector.js';
import { locate, type ResourceKind } from './aws-resource.js';

// What the `task.ts` of each connector to an AWS service shares. It uses the CDK, so no handler imports it.

/**
 * Gives the text that stands for a construct's attribute in a task's options: the attribute itself if it is known now,
 * and otherwise a template that the deployment fills in. A value that belongs to no construct has a name for its `owner`.
 */
export type Refer = (owner: IConstruct | string, attribute: string, options?: ReferOptions) => string;

interface ReferOptions {
  /** Its value where nothing is deployed. */
  sample?: string;
  /** For an attribute that deployments change. CloudFormation refuses to change a value that another stack imports. */
  inOtherStacks?: string;
}

export interface AwsTask<Given, Options> extends Omit<TaskDescription<Options>, 'grants'> {
  /** The options that were given as constructs, as text. It may throw a `Refusal`. */
  fromConstructs?(given: Given, refer: Refer): Record<string, unknown>;
  grants?(options: Options, scope: GrantScope, given: Given): readonly Grant[];
  /** The settings of a task for which neither it nor its dag gives one. */
  fallbacks?: TaskDefaults;
}

/** A task factory whose options may be CDK constructs, and may hold their attributes in any text. */
export function awsTask<Given, Options>(described: AwsTask<Given, Options>): TaskFactory<Given> {
  return (given) => {
    const values: Record<string, DeployedValue> = {};
    const refer: Refer = (owner, attribute, { sample = nameOf(owner), inOtherStacks } = {}) => {
      if (!Token.isUnresolved(attribute)) return attribute;
      const part = referenceIn(attribute)?.displayName ?? '';
      const place = typeof owner === 'string' ? 'here' : owner.node.addr.slice(2, 8);
      const name = `${nameOf(owner)}_${part}_${place}`.replaceAll(/[\W_]+/g, '_');
      values[name] = { value: inOtherStacks ? byStack(attribute, inOtherStacks) : attribute, sample };
      return `{{ vars.${name} }}`;
    };
    const make = taskFactory<Options>({
      ...described,
      grants: (options, scope) => described.grants?.(options, scope, given) ?? [],
    });
    if (limitPassedBy(given)) return make(given as never);
    try {
      const texts = withReferences({ ...given, ...described.fromConstructs?.(given ?? {}, refer) }, refer);
      return { ...make(texts as never), fallbacks: described.fallbacks, values: () => values };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { ...make({} as never), problem: error.message };
    }
  };
}

/** Whether an option was given as a construct rather than as text. */
export function isConstruct<T extends IConstruct>(given: T | string): given is T {
  return Construct.isConstruct(given);
}

/** A construct's id as a name that any service takes. A CloudFormation resource goes by the construct that holds it. */
function nameOf(owner: IConstruct | string): string {
  if (typeof owner === 'string') return owner;
  const { node } = owner;
  const id = ['Resource', 'Default'].includes(node.id) ? (node.scope?.node.id ?? node.id) : node.id;
  return id.replaceAll(/\W/g, '').slice(0, 40) || 'Unnamed';
}

/** A token for the attribute in its own stack, and for `elsewhere` in any other. */
function byStack(attribute: string, elsewhere: string): string {
  const owner = referenceIn(attribute)?.target;
  return Lazy.uncachedString({
    produce: ({ scope }) => (owner && Stack.of(owner) !== Stack.of(scope) ? elsewhere : attribute),
  });
}

/** What a text refers to, if all of it is one attribute of a construct. */
export function referenceIn(text: string): Reference | undefined {
  const parts = Tokenization.reverseString(text);
  const token = parts.length === 1 ? parts.firstToken : undefined;
  return Reference.isReference(token) ? token : undefined;
}

/** Any other token stays, for `dag()` to refuse: it may be a secret, and has no construct to be named after. */
function withReferences(value: unknown, refer: Refer): unknown {
  if (typeof value === 'string') {
    return value.replaceAll(/\$\{Token\[[^\]]+\]\}/g, (token) => {
      const reference = referenceIn(token);
      return reference ? refer(reference.target, token) : token;
    });
  }
  if (Array.isArray(value)) return value.map((item) => withReferences(item, refer));
  if (typeof value !== 'object' || value === null || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withReferences(item, refer)]));
}

/** Where a resource is, for a grant. Any part may be a CDK token. */
export interface Granted {
  arn: string;
  name: string;
  /** The ARN of something else in the same service, region and account, such as `task/*`. */
  beside(path: string): string;
}

/** Reads an option that names a resource. It may hold no template but `{{ vars.NAME }}`. */
export function granted(kind: ResourceKind, option: string, text: string, scope: GrantScope): Granted {
  const filled = scope.fillVars(option, text).trim();
  const isKnown = !Token.isUnresolved(filled);
  if (isKnown && !locate(kind, filled)) {
    throw new Refusal('InvalidDag', `${option} comes to "${filled}"; ${kind.help}.`);
  }
  const isArn = filled.startsWith('arn:');
  const part = (index: number, own: string) => (isArn ? Fn.select(index, Fn.split(':', filled)) : own);
  const beside = (path: string) =>
    `arn:${part(1, scope.partition)}:${kind.service}:${part(3, scope.region)}:${part(4, scope.account)}:${path}`;
  // A token may come to a name or to an ARN. Joining it to itself with the text that precedes the name in an ARN, and
  // splitting there, gives the name as the second piece in both cases.
  const mark = `:${kind.prefix}`;
  const name = Fn.select(1, Fn.split(mark, filled + mark + filled));
  const isWhole = isArn || referenceIn(filled)?.displayName.endsWith('Arn');
  return { arn: isWhole ? filled : beside(kind.prefix + name), name, beside };
}
