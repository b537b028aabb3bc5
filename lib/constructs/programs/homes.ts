import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { type IRole, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Home } from '../../model/dag/grants.js';
import type { Dag } from '../../model/dag/manifest.js';
import { within } from '../../model/errors.js';
import { CODE_PREFIX } from '../../store/code-claims.js';
import { checkProject } from './projects.js';

export interface NamedHome extends Home {
  /** The first task that runs there, for a refusal. */
  subject: string;
}

/** The distinct homes that the dags' tasks need. */
export function homesOf(dags: readonly Dag[]): NamedHome[] {
  const homes = new Map<string, NamedHome>();
  for (const dag of dags) {
    for (const task of dag.tasks) {
      const home = task.home?.();
      if (!home) continue;
      const subject = `Dag "${dag.id}", task "${task.id}"`;
      within(subject, () => checkProject(home));
      if (!homes.has(home.id)) homes.set(home.id, { ...home, subject });
    }
  }
  return [...homes.values()];
}

/** The task's factory has checked that it is one. */
export function roleOf({ role }: Home, usual: IRole): IRole {
  return (role as IRole | undefined) ?? usual;
}

/** Of the table, the user's code reaches only the items of attempts whose keys it knows. */
export function claimsStatement(table: ITable): PolicyStatement {
  return new PolicyStatement({
    actions: ['dynamodb:GetItem', 'dynamodb:PutItem'],
    resources: [table.tableArn],
    conditions: { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': [`${CODE_PREFIX}*`] } },
  });
}
