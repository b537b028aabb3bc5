import { Validations } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { Dag } from '../model/dag/manifest.js';

/** Has the CDK show what `dag()` accepted with a doubt. */
export function warnOfTemplates(scope: Construct, dags: readonly Dag[]): void {
  for (const dag of dags) {
    for (const { id, warnings = [] } of dag.tasks) {
      for (const warning of warnings) {
        Validations.of(scope).addWarning('RelatchTemplate', `Dag "${dag.id}", task "${id}": ${warning}`);
      }
    }
  }
}

export function warnOfUnheardLateness(scope: Construct, dags: readonly Dag[]): void {
  for (const { id, lateAfterSeconds, alertOn } of dags) {
    if (lateAfterSeconds === undefined || alertOn?.includes('late')) continue;
    const warning = `Dag "${id}": lateAfterSeconds does nothing until alertOn has 'late'.`;
    Validations.of(scope).addWarning('RelatchLate', warning);
  }
}
