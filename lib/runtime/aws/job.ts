import { createRequire } from 'node:module';
import { BUILT_IN } from '../../connectors/built-in.js';
import type { Connector } from '../../connectors/connector.js';
import { CONNECTORS_FILE, environmentName } from '../../model/manifest.js';
import type { JobContext } from '../job/vendors.js';
import { baseContext, deployedFile } from './base.js';
import { secretsManager } from './secrets.js';

export function jobContext(): Omit<JobContext, 'signal'> {
  const base = baseContext();
  const file = deployedFile(CONNECTORS_FILE);
  const own: Connector[] = base.manifest.hasConnectors ? createRequire(file)(file).default : [];
  const connectors = new Map([...BUILT_IN, ...own].map((connector) => [connector.name, connector]));
  return {
    ...base,
    connector: (name) => connectors.get(name),
    secrets: secretsManager(base.manifest.name),
    vars: (name) => process.env[`RELATCH_VAR_${environmentName(name)}`],
  };
}
