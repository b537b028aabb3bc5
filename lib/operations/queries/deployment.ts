import type { DeployedStack } from '../../client/deployed-stack.js';
import type { CredentialChecks } from '../../model/format/api.js';
import { credentialChecksSchema } from '../../model/format/api.js';

export async function readSite(stack: DeployedStack) {
  const dags = (await stack.describe()).dags.map(({ id, tags, timeZone }) => ({ id, tags, timeZone }));
  const { name, embedded, aws } = stack;
  return { name, region: await aws.region(), embedded, readsOnly: aws.readsOnly, dags };
}

/** Has each function try the secrets that it uses. It starts no job and posts nothing. */
export async function readCredentialChecks(stack: DeployedStack): Promise<CredentialChecks> {
  const { destinations } = await stack.describe();
  const functions = destinations.length > 0 ? (['job', 'recovery'] as const) : (['job'] as const);
  const answers = await Promise.all(functions.map((role) => stack.aws.invoke(role, { op: 'check' })));
  return answers.flatMap((answer) => credentialChecksSchema.parse(answer));
}
