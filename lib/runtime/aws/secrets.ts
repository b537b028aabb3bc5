import { SecretsProvider } from '@aws-lambda-powertools/parameters/secrets';
import { ConnectorError, lasting } from '../../connectors/connector-error.js';
import { environmentName } from '../../model/dag/manifest.js';
import { errorInfo } from '../../model/errors.js';
import type { Secrets } from '../job/vendors.js';
import { clientOptions } from './base.js';

const CACHE_SECONDS = 300;

export function secretsManager(deployment: string): Secrets {
  const provider = new SecretsProvider({ clientConfig: clientOptions });
  const idOf = (name: string) =>
    process.env[`RELATCH_SECRET_${environmentName(name)}`] ?? `${deployment}/credentials/${name}`;
  return {
    idOf,
    async get(name, forceFetch) {
      const value = await provider.get(idOf(name), { maxAge: CACHE_SECONDS, forceFetch }).catch((error: unknown) => {
        throw unreadable(name, idOf(name), error instanceof Error ? (error.cause ?? error) : error);
      });
      if (typeof value === 'string') return value;
      throw lasting('InvalidCredentials', `Credentials "${name}" (${idOf(name)}): store the secret as JSON text.`);
    },
  };
}

function unreadable(name: string, id: string, cause: unknown): ConnectorError {
  const error = errorInfo(cause);
  if (error.name === 'ResourceNotFoundException') {
    const local = `RELATCH_CREDENTIALS_${environmentName(name)}`;
    const fix = `Create the secret ${id} in Secrets Manager or, with --local, set ${local}.`;
    return lasting('CredentialsMissing', `There are no credentials "${name}". ${fix}`);
  }
  const message = `The secret ${id} could not be read: ${error.name}: ${error.message}`;
  const persistence = /AccessDenied|DecryptionFailure|InvalidRequest/.test(error.name) ? 'lasting' : 'passing';
  return new ConnectorError('SecretUnreadable', message, { persistence, noEffect: true });
}
