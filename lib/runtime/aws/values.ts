import { SecretsProvider } from '@aws-lambda-powertools/parameters/secrets';
import { ConnectorError, lasting } from '../../connectors/connector-error.js';
import { VALUES_VARIABLE } from '../../model/dag/grants.js';
import { environmentName } from '../../model/dag/manifest.js';
import { errorInfo } from '../../model/errors.js';
import { clientOptions } from './base.js';

let provider: SecretsProvider | undefined;

/** Never from a cache: a deployment may have replaced a task definition, and the old revision then starts nothing. */
async function readLines(secretArn: string): Promise<string[]> {
  provider ??= new SecretsProvider({ clientConfig: clientOptions });
  try {
    return String(await provider.get(secretArn, { forceFetch: true })).split('\n');
  } catch (error) {
    const { name, message } = errorInfo(error instanceof Error ? (error.cause ?? error) : error);
    const said = `The deployment's values in ${secretArn} could not be read: ${name}: ${message}`;
    throw new ConnectorError('SecretUnreadable', said, { noEffect: true });
  }
}

/** The values that the deployment filled in for the constructs that tasks name. */
export async function deployedValues(names: readonly string[]): Promise<Record<string, string>> {
  const secrets = process.env[VALUES_VARIABLE]?.split(' ');
  if (names.length === 0 || !secrets) return {};
  const lines = (await Promise.all(secrets.map(readLines))).flat();
  const values = names.map((name) => {
    const value = lines.find((line) => line.startsWith(`${name}=`))?.slice(name.length + 1);
    if (value) return [name, value];
    // A deployment updates the values before the function, which then still asks for those of the old dags.
    if (value === undefined) throw new ConnectorError('VendorUnavailable', `No value ${name} is deployed just now.`);
    const fix = `With --local --aws, set RELATCH_VAR_${environmentName(name)} to the value that it has in your account.`;
    throw lasting('UnresolvedVariable', `Only a deployment knows ${name}. ${fix}`);
  });
  return Object.fromEntries(values);
}
