import { Fn } from 'aws-cdk-lib';
import { PolicyStatement, type Role } from 'aws-cdk-lib/aws-iam';
import { CfnSecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { Construct } from 'constructs';
import { SAMPLES_MARK, VALUES_VARIABLE } from '../model/dag/grants.js';
import type { Dag } from '../model/dag/manifest.js';
import { acknowledge } from './findings.js';

// The ARNs and ids of the constructs that tasks name. They are no secret, but fifty tasks' worth would not fit Lambda's
// 4 KB of environment. A secret holds 64 KB, and the job function already has the client and the route to read one.

/** With a name, and an ARN of 256 characters, for each. */
const VALUES_PER_SECRET = 200;

/** Deploys the values as lines of `NAME=VALUE`, and gives the ARNs of the secrets that hold them. */
export function deployValues(scope: Construct, dags: readonly Dag[]): string[] {
  const all = dags.flatMap(({ tasks }) => tasks.flatMap((task) => Object.entries(task.values?.() ?? {})));
  const values = [...new Map(all)];
  const arns: string[] = [];
  while (values.length > 0) {
    const some = values.splice(0, VALUES_PER_SECRET);
    const secret = new CfnSecret(scope, `Values${arns.length}`, {
      description: "Not secret: the ARNs and ids of the resources that Relatch's tasks name.",
      secretString: Fn.sub(
        some.map(([name]) => `${name}=\${${name}}`).join('\n'),
        Object.fromEntries(some.map(([name, { value }]) => [name, value])),
      ),
    });
    secret.addMetadata(SAMPLES_MARK, Object.fromEntries(some.map(([name, { sample }]) => [name, sample])));
    acknowledge(secret, 'SMG4', 'It holds ARNs and ids, which each deployment writes. There is nothing to rotate.');
    arns.push(secret.ref);
  }
  return arns;
}

/** Lets a function's role read the values, and gives the variable that tells the function where they are. */
export function allowValues(role: Role, arns: string[]): Record<string, string> {
  if (arns.length === 0) return {};
  role.addToPolicy(new PolicyStatement({ actions: ['secretsmanager:GetSecretValue'], resources: arns }));
  return { [VALUES_VARIABLE]: arns.join(' ') };
}
