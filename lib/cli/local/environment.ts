import { environmentName } from '../../model/dag/manifest.js';

/** On the local engine, a variable stands in for each secret. */
export function secretValue(secretId: string, environment: NodeJS.ProcessEnv): string | undefined {
  const name = /\/credentials\/([^/]+)$/.exec(secretId)?.[1];
  return (name && environment[`RELATCH_CREDENTIALS_${environmentName(name)}`]) || undefined;
}

/** The local value of a function's variable, where it is not the template's. */
export function variableOverride(variable: string, environment: NodeJS.ProcessEnv): string | undefined {
  if (variable.startsWith('RELATCH_VAR_')) return environment[variable];
  // This one holds the id of a secret that exists only in the user's account.
  const secret = /^RELATCH_SECRET_(.+)$/.exec(variable)?.[1];
  return secret && `local/credentials/${secret}`;
}
