import { ArnFormat, Stack, Token, TokenComparison } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { Refusal } from '../model/errors.js';

// Functions start the machines that call them. Naming the machines by ARN, not by reference, avoids that cycle.

export function machineArn(scope: Construct, resourceName: string): string {
  return statesArn(scope, 'stateMachine', resourceName);
}

/** Every execution of the named machines. */
export function executionsArn(scope: Construct, machine: string): string {
  return statesArn(scope, 'execution', `${machine}:*`);
}

function statesArn(scope: Construct, resource: string, resourceName: string): string {
  return Stack.of(scope).formatArn({
    service: 'states',
    resource,
    resourceName,
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });
}

/** The functions call Secrets Manager and SNS in their own region only. */
export function checkRegion(stack: Stack, subject: string, region = stack.region): void {
  if (Token.compareStrings(region, stack.region) !== TokenComparison.DIFFERENT) return;
  throw new Refusal('InvalidDag', `${subject} is in ${region}. Give one in the stack's region, ${stack.region}.`);
}
