import { Fn, Token } from 'aws-cdk-lib';
import type { Grant, GrantScope } from '../../model/dag/grants.js';
import { Refusal } from '../../model/errors.js';
import { defineConnector, type TaskFactory } from '../connector.js';
import { stepFunctionConnector } from './connector.js';
import { ARN_HELP, isStateMachineArn, type StepFunctionOptions } from './options.js';
import { isMachineOf, USE_TRIGGER_DAG } from './relatch-machines.js';

export type { StepFunctionOptions };

/** Runs a state machine of your own. */
export const stepFunction: TaskFactory<StepFunctionOptions> = defineConnector({
  ...stepFunctionConnector,
  grants,
}).task;

function grants({ stateMachineArn }: StepFunctionOptions, scope: GrantScope): Grant[] {
  const arn = scope.fillVars('stateMachineArn', stateMachineArn);
  if (!Token.isUnresolved(arn) && (!isStateMachineArn(arn) || arn.includes('*'))) {
    throw new Refusal('InvalidDag', `stateMachineArn comes to "${arn}"; ${ARN_HELP}.`);
  }
  if (isMachineOf(scope.name, arn)) {
    throw new Refusal('InvalidDag', `stateMachineArn names a state machine of this Relatch. ${USE_TRIGGER_DAG}`);
  }
  return [
    { actions: ['states:StartExecution'], resources: [arn, unqualified(arn, 'stateMachine')] },
    {
      actions: ['states:DescribeExecution', 'states:StopExecution'],
      resources: [`${unqualified(arn, 'execution')}:*`],
    },
  ];
}

/** An ARN may end in a version or an alias, which its executions' ARNs leave out. */
function unqualified(arn: string, kind: string): string {
  const part = (index: number) => Fn.select(index, Fn.split(':', arn));
  return `arn:${part(1)}:states:${part(3)}:${part(4)}:${kind}:${part(6)}`;
}
