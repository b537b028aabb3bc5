import { Stack, Token } from 'aws-cdk-lib';
import { ManagedPolicy, PolicyStatement, type Role } from 'aws-cdk-lib/aws-iam';
import type { Grant, GrantScope } from '../model/dag/grants.js';
import type { Dag, TaskSpec } from '../model/dag/manifest.js';
import { Refusal, within } from '../model/errors.js';
import { own } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { hasTemplate } from '../model/template/syntax.js';
import { acknowledge } from './findings.js';

/** A managed policy holds 6,144 characters, of which its own frame takes about 40. */
const POLICY_LENGTH = 6100;
/** What a resource is taken to come to when part of it is known only at deployment. */
const UNKNOWN_ARN_LENGTH = 256;

type Place = Pick<GrantScope, 'partition' | 'region' | 'account'>;

/** One resource of a grant: the smallest thing that can go into a policy. */
interface Right {
  /** Rights with the same `statement` share one. */
  statement: string;
  grant: Grant;
  resource: string;
}

/** The rights that the tasks' connectors ask for. */
export function taskGrants(stack: Stack, name: string, dags: readonly Dag[], vars: Record<string, string>): Grant[] {
  const { partition, region, account } = stack;
  const grantsOf = (task: TaskSpec) => {
    const values = Object.entries(task.values?.() ?? {}).map(([each, { value }]) => [each, value]);
    const known = { ...vars, ...Object.fromEntries(values) };
    return task.grants?.({ name, partition, region, account, fillVars: (...given) => fillVars(known, ...given) }) ?? [];
  };
  return dags.flatMap((dag) =>
    dag.tasks.flatMap((task) => within(`Dag "${dag.id}", task "${task.id}"`, () => grantsOf(task))),
  );
}

/** Gives a function's role those of the tasks' rights that are meant for it. */
export function allowTasks(
  role: Role,
  name: string,
  grants: readonly Grant[],
  grantees: Grant['to'][] = ['connector', 'logs'],
): void {
  const stack = Stack.of(role);
  const meant = grants.filter(({ to = 'connector' }) => grantees.includes(to));
  const policies = pack(distinctRights(stack, meant), stack);
  if (policies.length > LIMITS.taskPolicies) {
    throw new Refusal(
      'LimitExceeded',
      `The rights that the tasks of Relatch "${name}" need fill ${policies.length} IAM policies; the limit is ${LIMITS.taskPolicies}. ` +
        'Move some dags to a Relatch with another name.',
    );
  }
  for (const [index, statements] of policies.entries()) {
    // Deployed stacks know these policies by this id.
    const policy = new ManagedPolicy(role, `Machines${index}`, { roles: [role], statements });
    acknowledge(
      policy,
      'IAM5',
      'The secrets and the jobs of the resources that tasks name. AWS chooses the end of each ARN.',
    );
  }
}

function fillVars(vars: Record<string, string>, option: string, text: string): string {
  const variable = /\{\{\s*vars\.([\w-]+)\s*\}\}/g;
  if (!hasTemplate(text.replace(variable, ''))) return text.replace(variable, (_, name) => own(vars, name) ?? '');
  throw new Refusal(
    'InvalidDag',
    `rights are granted at deployment, so ${option} may hold no template but {{ vars.NAME }}.`,
  );
}

function frameOf({ actions, conditions }: Grant) {
  return { Action: actions, Effect: 'Allow', Condition: conditions, Resource: [] };
}

function distinctRights(stack: Stack, grants: Grant[]): Right[] {
  const rights = new Map<string, Right>();
  for (const grant of grants) {
    const statement = JSON.stringify(stack.resolve(frameOf(grant)));
    for (const resource of grant.resources) {
      // Two tokens for one value differ until they are resolved.
      const value = Token.isUnresolved(resource) ? JSON.stringify(stack.resolve(resource)) : resource;
      rights.set(statement + value, { statement, grant, resource });
    }
  }
  return [...rights.values()];
}

/** Fills one policy after another. */
function pack(rights: Right[], place: Place): PolicyStatement[][] {
  const policies: Map<string, PolicyStatement>[] = [];
  let policy = new Map<string, PolicyStatement>();
  let room = 0;
  for (const { statement, grant, resource } of rights) {
    const lengthOf = (text: string) => deployedLength(text, grant, place);
    const frame = JSON.stringify(frameOf(grant), (_, each) =>
      typeof each === 'string' ? 'x'.repeat(lengthOf(each)) : each,
    );
    const needed = () => lengthOf(resource) + '"",'.length + (policy.has(statement) ? 0 : `${frame},`.length);
    if (needed() > room) {
      policy = new Map();
      policies.push(policy);
      room = POLICY_LENGTH;
    }
    room -= needed();
    const shared =
      policy.get(statement) ?? new PolicyStatement({ actions: [...grant.actions], conditions: grant.conditions });
    shared.addResources(resource);
    policy.set(statement, shared);
  }
  return policies.map((each) => [...each.values()]);
}

function deployedLength(text: string, { longestArn = UNKNOWN_ARN_LENGTH }: Grant, place: Place): number {
  // The text of these three tokens is longer than any value that they stand for.
  const rest = [place.partition, place.region, place.account].reduce((left, known) => left.replaceAll(known, ''), text);
  return Token.isUnresolved(rest) ? Math.max(text.length, longestArn) : text.length;
}
