import { REGISTRY, RESERVED_NAMES } from '../../connectors/registry.js';
import { environmentName, secretsNamedBy } from '../../model/dag/manifest.js';
import type { VendorContext } from '../job/vendors.js';
import { baseContext } from './base.js';
import { ownConnectors } from './own-connectors.js';
import { secretsManager } from './secrets.js';
import { deployedValues } from './values.js';

export function jobContext(): Omit<VendorContext, 'signal'> {
  const base = baseContext();
  return {
    ...base,
    async connector(name) {
      const own = RESERVED_NAMES.includes(name) ? [] : await ownConnectors(base.deployment);
      return own.find((connector) => connector.name === name) ?? REGISTRY.get(name)?.();
    },
    secrets: secretsManager(base.deployment.name, (name) => secretsNamedBy(base.deployment.dags()).includes(name)),
    deployedValues,
    vars: (name) => process.env[`RELATCH_VAR_${environmentName(name)}`],
  };
}
