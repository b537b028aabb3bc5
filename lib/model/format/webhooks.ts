import * as z from 'zod';

// What the webhook function is called with, and what it tells an operator.

/** Set on the control function: the function URL, without any token. */
export const WEBHOOK_URL_VARIABLE = 'RELATCH_WEBHOOK_URL';
/** Set on the webhook function: the secret from which the vendors' tokens are made. */
export const WEBHOOK_KEY_VARIABLE = 'RELATCH_WEBHOOK_KEY';

/** As much of a function URL's event as is read. */
const deliverySchema = z.object({
  op: z.undefined().optional(),
  rawPath: z.string(),
  requestContext: z.object({ http: z.object({ method: z.string() }) }),
  body: z.string().default(''),
  isBase64Encoded: z.boolean().default(false),
});
export type Delivery = z.output<typeof deliverySchema>;

/** Lambda builds the event of a request to the URL, so only a caller with an IAM right can give an `op`. */
export const webhookCall = z.discriminatedUnion('op', [
  deliverySchema,
  z.object({ op: z.literal('addresses'), rotate: z.boolean().default(false) }),
]);

/** `path` follows the function URL. */
export const addressesSchema = z.array(
  z.object({ vendor: z.string(), path: z.string(), lastHeardAt: z.string().nullable(), setup: z.string().nullable() }),
);
export type Addresses = z.output<typeof addressesSchema>;
