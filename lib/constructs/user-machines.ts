import { Fn, Token } from 'aws-cdk-lib';
import { ManagedPolicy, PolicyStatement, type Role } from 'aws-cdk-lib/aws-iam';
import { stepFunctionConnector } from '../connectors/step-function/connector.js';
import { ARN_HELP, isStateMachineArn } from '../connectors/step-function/options.js';
import type { Manifest, TaskSpec } from '../model/dag/manifest.js';
import { Refusal } from '../model/errors.js';
import { own } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { hasTemplate } from '../model/template/syntax.js';
import { acknowledge } from './findings.js';

/** A managed policy holds 6,144 characters, and the longest ARN takes 500 of them. */
const MACHINES_PER_POLICY = 10;

/** Grants the rights that `stepFunction` tasks need on the machines that they name. */
export function allowUserMachines(role: Role, { name, dags }: Manifest, vars: Record<string, string>): void {
  const named = dags.flatMap((dag) =>
    dag.tasks.filter((task) => task.connector === stepFunctionConnector.name).map((task) => arnOf(dag.id, task, vars)),
  );
  const arns = [...new Set(named)];
  if (arns.length > LIMITS.userMachines) {
    throw new Refusal(
      'LimitExceeded',
      `The stepFunction tasks of Relatch "${name}" name ${arns.length} state machines; the limit is ${LIMITS.userMachines}. ` +
        'Move some dags to a Relatch with another name.',
    );
  }
  for (let index = 0; index * MACHINES_PER_POLICY < arns.length; index++) {
    const some = arns.slice(index * MACHINES_PER_POLICY, (index + 1) * MACHINES_PER_POLICY);
    const statements = [
      new PolicyStatement({
        actions: ['states:StartExecution'],
        resources: some.flatMap((arn) => [arn, unqualified(arn, 'stateMachine')]),
      }),
      new PolicyStatement({
        actions: ['states:DescribeExecution', 'states:StopExecution'],
        resources: some.map((arn) => `${unqualified(arn, 'execution')}:*`),
      }),
    ];
    const policy = new ManagedPolicy(role, `Machines${index}`, { roles: [role], statements });
    acknowledge(policy, 'IAM5', "Executions of the machines that tasks name; an execution's name is made at run time.");
  }
}

/** An ARN may end in a version or an alias, which its executions' ARNs leave out. */
function unqualified(arn: string, kind: string): string {
  const part = (index: number) => Fn.select(index, Fn.split(':', arn));
  return `arn:${part(1)}:states:${part(3)}:${part(4)}:${kind}:${part(6)}`;
}

function arnOf(dag: string, task: TaskSpec, vars: Record<string, string>): string {
  const subject = `Dag "${dag}", task "${task.id}"`;
  const written = String(task.options.stateMachineArn);
  const variable = /\{\{\s*vars\.([\w-]+)\s*\}\}/g;
  if (hasTemplate(written.replace(variable, ''))) {
    throw new Refusal(
      'InvalidDag',
      `${subject}: rights are granted at deployment, so stateMachineArn may hold no template but {{ vars.NAME }}.`,
    );
  }
  const arn = written.replace(variable, (_, name) => own(vars, name) ?? '');
  if (Token.isUnresolved(arn) || (isStateMachineArn(arn) && !arn.includes('*'))) return arn;
  throw new Refusal('InvalidDag', `${subject}: stateMachineArn comes to "${arn}"; ${ARN_HELP}.`);
}
