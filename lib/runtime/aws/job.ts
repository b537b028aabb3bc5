import { createRequire } from 'node:module';
import type { Connector } from '../../connectors/connector.js';
import { CONNECTORS_FILE, environmentName } from '../../model/manifest.js';
import type { JobContext } from '../job/vendors.js';
import { baseContext, deployedFile } from './base.js';
import { BUILT_IN_LOADERS } from './connectors.js';
import { secretsManager } from './secrets.js';

export function jobContext(): Omit<JobContext, 'signal'> {
  const base = baseContext();
  const file = deployedFile(CONNECTORS_FILE);
  const own: Connector[] = base.manifest.hasConnectors ? createRequire(file)(file).default : [];
  return {
    ...base,
    connector: (name) => BUILT_IN_LOADERS.get(name)?.() ?? own.find((connector) => connector.name === name),
    secrets: secretsManager(base.manifest.name),
    vars: (name) => process.env[`RELATCH_VAR_${environmentName(name)}`],
  };
}
