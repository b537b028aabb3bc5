import type { Connector } from '../../connectors/connector.js';
import { REGISTRY, RESERVED_NAMES } from '../../connectors/registry.js';
import { CONNECTORS_FILE, type DeploymentSettings, environmentName } from '../../model/dag/manifest.js';
import type { VendorContext } from '../job/vendors.js';
import { baseContext, deployedFile } from './base.js';
import { secretsManager } from './secrets.js';
import { deployedValues } from './values.js';

async function ownConnector({ hasConnectors }: DeploymentSettings, name: string): Promise<Connector | undefined> {
  if (!hasConnectors || RESERVED_NAMES.includes(name)) return undefined;
  const { createRequire } = await import('node:module');
  const file = deployedFile(CONNECTORS_FILE);
  const own: Connector[] = createRequire(file)(file).default;
  return own.find((connector) => connector.name === name);
}

export function jobContext(): Omit<VendorContext, 'signal'> {
  const base = baseContext();
  return {
    ...base,
    connector: async (name) => (await ownConnector(base.deployment, name)) ?? REGISTRY.get(name)?.(),
    secrets: secretsManager(base.deployment.name),
    deployedValues,
    vars: (name) => process.env[`RELATCH_VAR_${environmentName(name)}`],
  };
}
