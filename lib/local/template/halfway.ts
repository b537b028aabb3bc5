import type { Deployment } from './deployment.js';
import type { ResolvedResource } from './specs.js';

/** `functions` takes in their code, variables and rights, and the table; `machines` is all the rest. */
export type DeploymentPart = 'functions' | 'machines';

/**
 * The stack while CloudFormation is updating it from `current` to `next`, and has done one part. CloudFormation deletes
 * nothing until every update is done, so what `next` lacks is still there.
 */
export function halfway(current: Deployment, next: Deployment, done: DeploymentPart): Deployment {
  const isDone = (resource: ResolvedResource) => partOf(resource, next.resources) === done;
  const resources = overlay(current.resources, next.resources.filter(isDone), ({ logicalId }) => logicalId);
  const updated = <Spec extends { name: string }>(specsOf: (deployment: Deployment) => Spec[]) =>
    overlay(specsOf(current), specsOf(next), ({ name }) => name);
  if (done === 'functions') {
    return {
      ...current,
      resources,
      tables: next.tables,
      values: next.values,
      functions: updated((each) => each.functions),
    };
  }
  return {
    ...current,
    resources,
    machines: updated((each) => each.machines),
    rules: updated((each) => each.rules),
    schedules: updated((each) => each.schedules),
  };
}

function overlay<T>(old: T[], changed: T[], keyOf: (item: T) => string): T[] {
  return [...new Map([...old, ...changed].map((item) => [keyOf(item), item])).values()];
}

function partOf({ type, name, properties }: ResolvedResource, all: ResolvedResource[]): DeploymentPart {
  const roleArns = all.filter((each) => each.type === 'AWS::Lambda::Function').map((each) => each.properties.Role);
  const roleNames: unknown[] = all.filter(({ arn }) => roleArns.includes(arn)).map((role) => role.name);
  const isTheirRight =
    type.startsWith('AWS::IAM::') && [name, properties.Roles].flat().some((role) => roleNames.includes(role));
  return isTheirRight || /^AWS::(Lambda::Function|DynamoDB::|Logs::|SecretsManager::)/.test(type)
    ? 'functions'
    : 'machines';
}
