import { Validations } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

/** Records why one of cdk-nag's AwsSolutions rules does not apply, where a user's own run of it will find the reason. */
export function acknowledge(scope: IConstruct, rule: string, reason: string): void {
  Validations.of(scope).acknowledge({ id: `AwsSolutions-${rule}`, reason });
}
