import type { Aws } from '../../client/aws.js';
import { Refusal } from '../../model/errors.js';
import { deploymentSchema } from '../../model/format/api.js';
import { addressesSchema } from '../../model/format/webhooks.js';

export interface WebhookDocument {
  vendor: string;
  /** It holds the vendor's token, so treat it as a secret. */
  url: string;
  /** To the minute. */
  lastHeardAt: string | null;
  /** Where to enter the address at the vendor. */
  setup: string | null;
}

export async function readWebhooks(aws: Aws, rotate: boolean): Promise<WebhookDocument[]> {
  // The read function describes the deployment without the URL, so this asks the control function, as an operator.
  const { name, webhookUrl } = deploymentSchema.parse(await aws.invoke('control', { op: 'describe' }));
  if (webhookUrl === undefined) {
    throw new Refusal(
      'NotDeployed',
      `Relatch "${name}" has no webhooks. Give the construct \`webhooks: true\`, and deploy.`,
    );
  }
  const addresses = addressesSchema.parse(await aws.invoke('webhook', { op: 'addresses', rotate }));
  return addresses.map(({ vendor, path, ...rest }) => ({ vendor, url: webhookUrl + path, ...rest }));
}
