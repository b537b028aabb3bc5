import { ArnFormat, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';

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
