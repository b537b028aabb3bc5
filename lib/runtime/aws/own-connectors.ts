import type { Connector } from '../../connectors/connector.js';
import { CONNECTORS_FILE, type DeploymentSettings } from '../../model/dag/manifest.js';
import { deployedFile } from './base.js';

/** The user's connectors, which synthesis has bundled beside the handler. */
export async function ownConnectors({ hasConnectors }: DeploymentSettings): Promise<Connector[]> {
  if (!hasConnectors) return [];
  const { createRequire } = await import('node:module');
  const file = deployedFile(CONNECTORS_FILE);
  return createRequire(file)(file).default;
}
