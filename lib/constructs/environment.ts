import { Token, Validations } from 'aws-cdk-lib';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { environmentName, type Manifest, mappingOf } from '../model/dag/manifest.js';
import { Refusal } from '../model/errors.js';
import { jsonBytes, own } from '../model/json.js';
import { LIMITS } from '../model/limits.js';

// Vars and the ids of secrets reach the job function as environment variables, since either may be a token.

/** About the length of an ARN. */
const USUAL_TOKEN_BYTES = 120;

export function checkedEntries<T>(option: string, record: Record<string, T>): [string, T][] {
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

export function varVariables({ dags }: Manifest, vars: Record<string, string>): Record<string, string> {
  for (const dag of dags) {
    for (const task of dag.tasks) {
      const read = [...task.uses.vars, ...(mappingOf(dag, task)?.uses.vars ?? [])];
      const missing = read.find((name) => own(vars, name) === undefined && !task.values?.()[name]);
      if (missing === undefined) continue;
      throw new Refusal(
        'InvalidTemplate',
        `Dag "${dag.id}", task "${task.id}": there is no var "${missing}". Add it to the construct's \`vars\`.`,
      );
    }
  }
  const variables = checkedEntries('vars', vars).map(([name, value]) => {
    if (typeof value === 'string') return [`RELATCH_VAR_${environmentName(name)}`, value];
    throw new Refusal('InvalidDag', `vars.${name}: give text, such as bucket.bucketName; this is ${typeof value}.`);
  });
  return Object.fromEntries(variables);
}

/**
 * Lambda would refuse too many only halfway through a deployment, which then rolls back. A token's length is a guess,
 * so it brings a warning: a refusal would also stop a deployment whose values are short enough.
 */
export function giveVariables(job: LambdaFunction, variables: Record<string, string>): void {
  const sizeIfTokensTake = (bytes: number) =>
    jsonBytes(
      Object.fromEntries(
        Object.entries(variables).map(([name, value]) => [name, Token.isUnresolved(value) ? 'x'.repeat(bytes) : value]),
      ),
    );
  const advice =
    `of the function's environment; the limit is ${LIMITS.environmentBytes}. ` +
    "Write values that are known now in the dag or its params, and give secrets Relatch's default names.";
  const [least, likely] = [sizeIfTokensTake(0), sizeIfTokensTake(USUAL_TOKEN_BYTES)];
  if (least > LIMITS.environmentBytes) {
    throw new Refusal('LimitExceeded', `\`vars\` and \`credentials\` take ${least} bytes ${advice}`);
  }
  if (likely > LIMITS.environmentBytes) {
    Validations.of(job).addWarning(
      'RelatchEnvironment',
      `\`vars\` and \`credentials\` may take ${likely} bytes ${advice}`,
    );
  }
  for (const [name, value] of Object.entries(variables)) job.addEnvironment(name, value);
}
