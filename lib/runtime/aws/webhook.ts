import { randomBytes } from 'node:crypto';
import { SecretsProvider } from '@aws-lambda-powertools/parameters/secrets';
import { PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SFNClient } from '@aws-sdk/client-sfn';
import { REGISTRY } from '../../connectors/registry.js';
import { WEBHOOK_KEY_VARIABLE } from '../../model/format/webhooks.js';
import type { WebhookContext } from '../waiting/webhooks.js';
import { baseContext, clientOptions, variable } from './base.js';
import { ownConnectors } from './own-connectors.js';
import { resume } from './resume.js';

/** How long after a rotation another container may still go by the old key. */
const CACHE_SECONDS = 60;

export function webhookContext(): WebhookContext {
  const base = baseContext();
  const [states, secrets] = [new SFNClient(clientOptions), new SecretsManagerClient(clientOptions)];
  const provider = new SecretsProvider({ clientConfig: clientOptions });
  const SecretId = variable(WEBHOOK_KEY_VARIABLE);
  return {
    ...base,
    executions: { resume: (token) => resume(states, token) },
    async connectors() {
      const builtIn = await Promise.all([...REGISTRY.values()].map((load) => load()));
      return [...builtIn, ...(await ownConnectors(base.deployment))];
    },
    key: {
      async get({ fresh: forceFetch } = {}) {
        const key = await provider.get(SecretId, { maxAge: CACHE_SECONDS, forceFetch });
        if (typeof key === 'string' && key !== '') return key;
        throw new Error(`The secret ${SecretId} must be text. Run: relatch webhooks --rotate`);
      },
      async replace() {
        await secrets.send(new PutSecretValueCommand({ SecretId, SecretString: randomBytes(32).toString('hex') }));
      },
    },
  };
}
