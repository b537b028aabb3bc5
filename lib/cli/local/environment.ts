import { environmentName } from '../../model/manifest.js';

/** The variable that stands in for a secret on the local engine. */
export function credentialsVariable(secretId: string): string | undefined {
  const name = /\/credentials\/([^/]+)$/.exec(secretId)?.[1];
  return name && `RELATCH_CREDENTIALS_${environmentName(name)}`;
}

/** The local value of a function's variable, where it is not the template's. */
export function variableOverride(variable: string, environment: NodeJS.ProcessEnv): string | undefined {
  if (variable.startsWith('RELATCH_VAR_')) return environment[variable];
  // This one holds the id of a secret that exists only in the user's account.
  const secret = /^RELATCH_SECRET_(.+)$/.exec(variable)?.[1];
  return secret && `local/credentials/${secret}`;
}
