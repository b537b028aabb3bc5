import { CfnResource, Stack, Validations } from 'aws-cdk-lib';
import { CfnStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { Refusal } from '../model/errors.js';
import { jsonBytes } from '../model/json.js';
import { LIMITS } from '../model/limits.js';

// What a Relatch shares with the others in its app: the names of an account, and the room in a template.

/** The embedded engine tells Relatch's resources from the rest of the app by this. */
const MARK = 'relatch:name';

/** What a resource adds to a template beside a definition, with room for a long construct path and a few tags. */
const RESOURCE_BYTES = 1700;

function resourcesIn(scope: Construct): CfnResource[] {
  return scope.node.findAll().filter((node) => CfnResource.isCfnResource(node));
}

export function markResources(scope: Construct, name: string): void {
  for (const resource of resourcesIn(scope)) resource.addMetadata(MARK, name);
}

/** Functions and machines have fixed names, so a second set fails halfway through its deployment. */
export function checkNameIsFree(scope: Construct, name: string): void {
  const stack = Stack.of(scope);
  const others = resourcesIn(scope.node.root).filter((resource) => resource.getMetadata(MARK) === name);
  const fix = 'Give one of them another `name`.';
  if (others.some((other) => other.stack === stack)) {
    throw new Refusal('InvalidDag', `Stack ${stack.node.path} has two Relatch constructs named "${name}". ${fix}`);
  }
  const rival = others.find((other) => other.stack.environment === stack.environment)?.stack.node.path;
  if (rival === undefined) return;
  const message = `Stack ${rival} also has a Relatch named "${name}", and an account and region can hold only one.`;
  Validations.of(scope).addWarning('RelatchName', `${message} ${fix}`);
}

/** CloudFormation would refuse the template only after the assets are uploaded, and name no fix. */
export function checkTemplateRoom(scope: Construct): void {
  const stack = Stack.of(scope);
  const ours = resourcesIn(stack).filter((resource) => resource.stack === stack && resource.getMetadata(MARK));
  const definitions = ours.map((resource) => (resource instanceof CfnStateMachine ? resource.definitionString : ''));
  const needs = [
    [jsonBytes(definitions) + ours.length * RESOURCE_BYTES, 'bytes', LIMITS.templateBytes],
    [ours.length, 'resources', LIMITS.templateResources],
  ] as const;
  for (const [count, what, limit] of needs) {
    if (count <= limit) continue;
    throw new Refusal(
      'LimitExceeded',
      `The dags of stack ${stack.node.path} need ${count} ${what} of its CloudFormation template; the limit is ${limit}. ` +
        'Move some to a Relatch with another name in another stack.',
    );
  }
}
