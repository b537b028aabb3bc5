import { ArnFormat, Stack, Token } from 'aws-cdk-lib';
import { Policy, PolicyStatement, type Role } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { Grant } from '../model/dag/grants.js';
import { environmentName, type Manifest, secretsNamedBy } from '../model/dag/manifest.js';
import { Refusal } from '../model/errors.js';
import { checkRegion } from './arns.js';
import { checkedEntries } from './environment.js';
import { acknowledge } from './findings.js';

// Only the role's own policies change. `secret.grantRead` would also name the role in the key's policy,
// and that is a cycle when the key is in another stack.

interface Located {
  /** What the function asks Secrets Manager for. */
  id: string;
  arns: string[];
  key?: IKey;
}

/** A secret's ARN is its name and six random characters. */
const SUFFIX = '-??????';

export type GivenCredentials = Record<string, ISecret | string>;

const READ = 'secretsmanager:GetSecretValue';

/** Apart from the default policy, so that cdk-nag still reports a wildcard that the user grants. */
function allowPattern(role: Role, statement: PolicyStatement): void {
  const made = role.node.tryFindChild('Credentials');
  const patterns = made instanceof Policy ? made : new Policy(role, 'Credentials', { roles: [role] });
  patterns.addStatements(statement);
  if (made) return;
  acknowledge(patterns, 'IAM5', 'Only keys picked by their alias.');
}

export const defaultSecret = (name: string, credentials: string) => `${name}/credentials/${credentials}`;

/**
 * Lets the job function's role read the given secrets, but for those that only Slack, PagerDuty and the page use. One that
 * nothing names is read too: that is how a job gets back a secret which a deployment has taken from it.
 */
export function allowCredentials(
  role: Role,
  manifest: Manifest,
  given: GivenCredentials,
  page?: { credentials: string },
): Record<string, string> {
  const ofTasks = new Set(secretsNamedBy(manifest.dags).map(environmentName));
  const others = [...(manifest.destinations ?? []), ...(page ? [page] : [])];
  const ofOthers = new Set(others.map(({ credentials }) => environmentName(credentials)));
  const forJobs = checkedEntries('credentials', given).filter(
    ([credentials]) => ofTasks.has(environmentName(credentials)) || !ofOthers.has(environmentName(credentials)),
  );
  return allowNamedCredentials(role, Object.fromEntries(forJobs));
}

/** The right to the secrets that tasks name and that are not given. They can be too many for a role's own policy. */
export function defaultSecretsGrant(stack: Stack, manifest: Manifest, given: GivenCredentials): Grant {
  const elsewhere = new Set(Object.keys(given).map(environmentName));
  const resources = secretsNamedBy(manifest.dags)
    .filter((credentials) => !elsewhere.has(environmentName(credentials)))
    .map((credentials) => secretArn(stack, defaultSecret(manifest.name, credentials) + SUFFIX));
  return { actions: [READ], resources };
}

/** Lets the role read these secrets, and gives the variables that tell the function where they are. */
export function allowNamedCredentials(role: Role, given: GivenCredentials): Record<string, string> {
  const stack = Stack.of(role);
  const variables = checkedEntries('credentials', given).map(([credentials, secret]) => {
    const { id, arns, key } = locate(stack, `credentials.${credentials}`, secret);
    role.addToPolicy(new PolicyStatement({ actions: [READ], resources: arns }));
    if (key) allowDecrypting(key, role);
    return [`RELATCH_SECRET_${environmentName(credentials)}`, id];
  });
  return Object.fromEntries(variables);
}

/** Lets ECS read a secret under this role, and gives the ARN by which a task definition names it. */
export function allowSecretForEcs(role: Role, name: string, credentials: string, given: GivenCredentials): string {
  const stack = Stack.of(role);
  const [, secret = defaultSecret(name, credentials)] =
    Object.entries(given).find(([each]) => environmentName(each) === environmentName(credentials)) ?? [];
  const { id, arns, key } = locate(stack, `credentials.${credentials}`, secret);
  role.addToPolicy(new PolicyStatement({ actions: [READ], resources: arns }));
  if (key) allowDecrypting(key, role);
  if (id.startsWith('arn:') || (typeof secret !== 'string' && secret.secretFullArn)) return id;
  // ECS takes only an ARN, and Secrets Manager misreads a partial one whose name ends like a suffix.
  if (!/-[A-Za-z0-9]{6}$/.test(id)) return secretArn(stack, id);
  throw new Refusal(
    'InvalidDag',
    `secrets: AWS cannot find the secret ${id} by its name, which ends in a hyphen and six characters. ` +
      `Choose another name, or give its complete ARN in the construct's credentials.${credentials}.`,
  );
}

function secretArn(stack: Stack, resourceName: string): string {
  const arnFormat = ArnFormat.COLON_RESOURCE_NAME;
  return stack.formatArn({ service: 'secretsmanager', resource: 'secret', resourceName, arnFormat });
}

function locate(stack: Stack, subject: string, given: ISecret | string): Located {
  if (typeof given === 'string') return locateByText(stack, subject, given.trim());
  if (typeof given?.secretArn !== 'string') throw notASecret(subject);
  checkRegion(stack, subject, given.env.region);
  const { secretFullArn, secretArn: partialArn, encryptionKey: key } = given;
  if (secretFullArn) return { id: secretFullArn, arns: [secretFullArn], key };
  // Secrets Manager misreads a partial ARN whose name ends like a suffix, so the name is safer where it will do.
  return { id: given.env.account === stack.account ? given.secretName : partialArn, arns: [partialArn + SUFFIX], key };
}

function locateByText(stack: Stack, subject: string, id: string): Located {
  if (/^arn:[^:]+:secretsmanager:[^:]+:[^:]+:secret:[^\s:*?]+$/.test(id)) {
    checkRegion(stack, subject, id.split(':')[3]);
    // Nothing tells a complete ARN from one that was copied without its suffix.
    return { id, arns: [id, id + SUFFIX] };
  }
  if (/^[\w/+=.@!-]+$/.test(id)) return { id, arns: [secretArn(stack, id + SUFFIX)] };
  if (!Token.isUnresolved(id)) throw notASecret(subject);
  throw new Refusal(
    'InvalidDag',
    `${subject}: this text is known only at deployment. Give the secret itself, or Secret.fromSecretCompleteArn(...).`,
  );
}

function notASecret(subject: string): Refusal {
  return new Refusal('InvalidDag', `${subject}: give a Secrets Manager secret, or its name or ARN; never its value.`);
}

function allowDecrypting(key: IKey, role: Role): void {
  const stack = Stack.of(role);
  const decrypt = new PolicyStatement({
    actions: ['kms:Decrypt'],
    conditions: { StringEquals: { 'kms:ViaService': `secretsmanager.${stack.region}.amazonaws.com` } },
  });
  if ('aliasName' in key) {
    // IAM does not take an alias's ARN for its key's.
    decrypt.addResources(stack.formatArn({ service: 'kms', resource: 'key', resourceName: '*' }));
    decrypt.addCondition('ForAnyValue:StringEquals', { 'kms:ResourceAliases': key.aliasName });
    allowPattern(role, decrypt);
  } else {
    decrypt.addResources(key.keyArn);
    role.addToPolicy(decrypt);
  }
}
