import { Stack, Token } from 'aws-cdk-lib';
import { ManagedPolicy, PolicyStatement, type Role } from 'aws-cdk-lib/aws-iam';
import type { Grant, GrantScope } from '../model/dag/grants.js';
import type { Dag } from '../model/dag/manifest.js';
import { Refusal, within } from '../model/errors.js';
import { own } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { hasTemplate } from '../model/template/syntax.js';
import { acknowledge } from './findings.js';

/** A managed policy holds 6,144 characters, of which its own frame takes about 40. */
const POLICY_LENGTH = 6100;
/** What a resource is taken to come to when part of it is known only at deployment. */
const UNKNOWN_ARN_LENGTH = 256;

/** One resource of a grant: the smallest thing that can go into a policy. */
interface Right {
  /** Rights with the same `statement` share one. */
  statement: string;
  grant: Grant;
  resource: string;
}

/** Gives the job function's role the rights that its tasks' connectors ask for. */
export function allowTasks(role: Role, name: string, dags: readonly Dag[], vars: Record<string, string>): void {
  const stack = Stack.of(role);
  const { partition, region, account } = stack;
  const scope: GrantScope = { name, partition, region, account, fillVars: (...given) => fillVars(vars, ...given) };
  const grants = dags.flatMap((dag) =>
    dag.tasks.flatMap((task) => within(`Dag "${dag.id}", task "${task.id}"`, () => task.grants?.(scope) ?? [])),
  );
  const policies = pack(distinctRights(stack, grants), scope);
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
    acknowledge(policy, 'IAM5', "The jobs of the resources that tasks name; a job's id is made at run time.");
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

function distinctRights(stack: Stack, grants: Grant[]): Right[] {
  const rights = new Map<string, Right>();
  for (const grant of grants) {
    const statement = JSON.stringify({ Action: grant.actions, Effect: 'Allow', Condition: grant.conditions });
    for (const resource of grant.resources) {
      // Two tokens for one value differ until they are resolved.
      const value = Token.isUnresolved(resource) ? JSON.stringify(stack.resolve(resource)) : resource;
      rights.set(statement + value, { statement, grant, resource });
    }
  }
  return [...rights.values()];
}

/** Fills one policy after another. */
function pack(rights: Right[], scope: GrantScope): PolicyStatement[][] {
  const policies: Map<string, PolicyStatement>[] = [];
  let policy = new Map<string, PolicyStatement>();
  let room = 0;
  for (const { statement, grant, resource } of rights) {
    const needed = () =>
      deployedLength(resource, scope) +
      '"",'.length +
      (policy.has(statement) ? 0 : `${statement},"Resource":[],`.length);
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

function deployedLength(resource: string, { partition, region, account }: GrantScope): number {
  // The text of these three tokens is longer than any value that they stand for.
  const rest = [partition, region, account].reduce((text, known) => text.replaceAll(known, ''), resource);
  return Token.isUnresolved(rest) ? Math.max(resource.length, UNKNOWN_ARN_LENGTH) : resource.length;
}
