import { ArnFormat, Fn, Stack } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { type ISecret, Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { stepFunctionConnector } from '../connectors/step-function/connector.js';
import { Refusal } from '../model/errors.js';
import { own } from '../model/json.js';
import { environmentName, type Manifest, type TaskSpec } from '../model/manifest.js';
import { hasTemplates } from '../model/template.js';

// What the job function may reach on the user's behalf.

export function giveCredentials(job: LambdaFunction, name: string, given: Record<string, ISecret | string>): void {
  const byName = Stack.of(job).formatArn({
    service: 'secretsmanager',
    resource: 'secret',
    resourceName: `${name}/credentials/*`,
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });
  job.addToRolePolicy(new PolicyStatement({ actions: ['secretsmanager:GetSecretValue'], resources: [byName] }));
  for (const [credentials, value] of checkedEntries('credentials', given)) {
    const secret = typeof value === 'string' ? existingSecret(job, credentials, value.trim()) : value;
    secret.grantRead(job);
    job.addEnvironment(`RELATCH_SECRET_${environmentName(credentials)}`, secret.secretFullArn ?? secret.secretName);
  }
}

function existingSecret(job: LambdaFunction, credentials: string, id: string): ISecret {
  if (id.startsWith('arn:')) return Secret.fromSecretCompleteArn(job, `Secret-${credentials}`, id);
  if (/^[\w/+=.@-]+$/.test(id)) return Secret.fromSecretNameV2(job, `Secret-${credentials}`, id);
  throw new Refusal('InvalidDag', `credentials.${credentials}: give a secret, or its name or ARN; never its value.`);
}

export function giveVars(job: LambdaFunction, { dags }: Manifest, vars: Record<string, string>): void {
  for (const dag of dags) {
    for (const task of dag.tasks) {
      const missing = task.uses.vars.find((name) => own(vars, name) === undefined);
      if (missing === undefined) continue;
      throw new Refusal(
        'InvalidTemplate',
        `Dag "${dag.id}", task "${task.id}": there is no var "${missing}". Add it to the construct's \`vars\`.`,
      );
    }
  }
  for (const [name, value] of checkedEntries('vars', vars))
    job.addEnvironment(`RELATCH_VAR_${environmentName(name)}`, value);
}

function checkedEntries<T>(option: string, record: Record<string, T>): [string, T][] {
  const seen = new Set<string>();
  for (const name of Object.keys(record)) {
    if (!/^\w[\w-]*$/.test(name) || seen.has(environmentName(name))) {
      throw new Refusal(
        'InvalidDag',
        `${option}: "${name}" must be letters, digits, "_" and "-", and differ from the others by more than case or "-".`,
      );
    }
    seen.add(environmentName(name));
  }
  return Object.entries(record);
}

/** Grants the rights that `stepFunction` tasks need on the machines that they name. */
export function allowStateMachines(job: LambdaFunction, { dags }: Manifest, vars: Record<string, string>): void {
  const arns = new Set(
    dags.flatMap((dag) =>
      dag.tasks
        .filter((task) => task.connector === stepFunctionConnector.name)
        .map((task) => arnOf(dag.id, task, vars)),
    ),
  );
  for (const arn of arns) {
    // An ARN may end in a version or an alias, which its executions' ARNs leave out.
    const part = (index: number) => Fn.select(index, Fn.split(':', arn));
    const inAccount = `arn:${part(1)}:states:${part(3)}:${part(4)}`;
    const machines = [...new Set([arn, `${inAccount}:stateMachine:${part(6)}`])];
    job.addToRolePolicy(new PolicyStatement({ actions: ['states:StartExecution'], resources: machines }));
    const actions = ['states:DescribeExecution', 'states:StopExecution'];
    job.addToRolePolicy(new PolicyStatement({ actions, resources: [`${inAccount}:execution:${part(6)}:*`] }));
  }
}

function arnOf(dag: string, task: TaskSpec, vars: Record<string, string>): string {
  const written = String(task.options.stateMachineArn);
  const variable = /\{\{\s*vars\.([\w-]+)\s*\}\}/g;
  if (!hasTemplates(written.replace(variable, '')))
    return written.replace(variable, (_, name) => own(vars, name) ?? '');
  throw new Refusal(
    'InvalidDag',
    `Dag "${dag}", task "${task.id}": rights are granted at deployment, so stateMachineArn may hold no template but {{ vars.NAME }}.`,
  );
}
