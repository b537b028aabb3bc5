import type { Deployment } from '../../model/format/api.js';
import { deploymentSchema } from '../../model/format/api.js';
import { WEBHOOK_URL_VARIABLE } from '../../model/format/webhooks.js';
import type { Context } from '../context.js';
import { variable } from './base.js';

/** All that the client needs to know of a deployment in order to read its table and start its machines. */
export function describeDeployment({ deployment, pageUrl }: Context): Deployment {
  const { name, pools, destinations } = deployment;
  return deploymentSchema.parse({
    name,
    pools,
    destinations,
    pageUrl,
    dags: deployment.dags(),
    table: variable('RELATCH_TABLE'),
    machineArnPrefix: variable('RELATCH_MACHINES'),
    webhookUrl: process.env[WEBHOOK_URL_VARIABLE],
  });
}
