import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Connector, Webhook } from '../../connectors/connector.js';
import { parseJson } from '../../connectors/kit/http-json.js';
import type { Addresses, Delivery } from '../../model/format/webhooks.js';
import { jobEndQueue } from '../../model/job/wait-queues.js';
import { LIMITS } from '../../model/limits.js';
import { instantOrNull } from '../../model/time/time.js';
import { listHeard, noteHeard } from '../../store/webhooks.js';
import { type Waker, wakeQueues } from './wake.js';

// The webhook function. It is public, so a delivery is never believed: all that it can do is have a task ask its
// vendor.

export interface WebhookContext extends Waker {
  connectors(): Promise<Connector[]>;
  key: {
    /** From a short-lived cache unless `fresh`, so that wrong tokens cost no reads of the secret. */
    get(options?: { fresh?: boolean }): Promise<string>;
    replace(): Promise<void>;
  };
}

export interface WebhookReply {
  statusCode: number;
  body: string;
}

const tokenOf = (key: string, vendor: string) => createHmac('sha256', key).update(vendor).digest('hex');

async function webhooksByVendor(context: WebhookContext): Promise<Map<string, Webhook[]>> {
  const byVendor = new Map<string, Webhook[]>();
  for (const { name, vendor = name, webhook } of await context.connectors()) {
    if (webhook) byVendor.set(vendor, [...new Set([...(byVendor.get(vendor) ?? []), webhook])]);
  }
  return byVendor;
}

export async function listAddresses(context: WebhookContext, rotate: boolean): Promise<Addresses> {
  if (rotate) await context.key.replace();
  const [key, heard] = await Promise.all([context.key.get({ fresh: true }), listHeard(context.table)]);
  return [...(await webhooksByVendor(context))].map(([vendor, webhooks]) => ({
    vendor,
    path: `${encodeURIComponent(vendor)}/${tokenOf(key, encodeURIComponent(vendor))}`,
    lastHeardAt: instantOrNull(heard.find((each) => each.vendor === vendor)?.at),
    setup: webhooks[0]?.setup ?? null,
  }));
}

export async function receive(context: WebhookContext, delivery: Delivery): Promise<WebhookReply> {
  const body = Buffer.from(delivery.body, delivery.isBase64Encoded ? 'base64' : 'utf8');
  if (body.length > LIMITS.webhookBytes) {
    return { statusCode: 413, body: `The body is over the limit of ${LIMITS.webhookBytes} bytes.` };
  }
  const [, named = '', token] = /^\/+([^/]+)\/([0-9a-f]{64})\/?$/.exec(delivery.rawPath) ?? [];
  if (!token || !timingSafeEqual(Buffer.from(token), Buffer.from(tokenOf(await context.key.get(), named)))) {
    return { statusCode: 404, body: 'This is no webhook address. `relatch webhooks` prints them.' };
  }
  if (delivery.requestContext.http.method !== 'POST')
    return { statusCode: 405, body: 'The address is right. Use POST.' };

  const vendor = decodeURIComponent(named);
  const webhooks = (await webhooksByVendor(context)).get(vendor) ?? [];
  const jobs = webhooks.flatMap((webhook) => jobsIn(webhook, body.toString())).slice(0, LIMITS.webhookJobs);
  await wakeQueues(
    context,
    jobs.flatMap((job) => jobEndQueue(vendor, job) ?? []),
  );
  await noteHeard(context.table, vendor, context.now()).catch((error: unknown) =>
    context.report.warn('Delivery not noted', { vendor, error }),
  );
  return { statusCode: 200, body: 'ok' };
}

/** A test or any other notice is accepted too, because vendors turn off a webhook that answers with errors. */
function jobsIn(webhook: Webhook, text: string): string[] {
  try {
    return webhook.read(parseJson(text)).map(String);
  } catch {
    return [];
  }
}
