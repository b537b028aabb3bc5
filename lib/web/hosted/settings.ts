import * as z from 'zod';
import { isLoopback, pastedUrl } from '../../connectors/kit/pasted.js';

// What the construct tells the hosted page's function.

export const ISSUER_VARIABLE = 'RELATCH_ISSUER';
export const COOKIE_KEY_VARIABLE = 'RELATCH_COOKIE_KEY';
/** The lists may not fit the function's environment. */
export const WEB_SETTINGS_FILE = 'web.json';
export const PAGE_FOLDER = 'page';
export const CALLBACK_PATH = '/signed-in';

export const webSettingsSchema = z.object({
  name: z.string(),
  credentials: z.string(),
  viewers: z.array(z.string()),
  operators: z.array(z.string()),
});

/** People paste the address of the provider's metadata too. */
export const issuerSchema = pastedUrl
  .refine((url) => url.protocol === 'https:' || isLoopback(url), 'give an https address')
  .refine(
    ({ hostname, pathname }) => !isEntra(hostname) || !/^\/(common|organizations|consumers)\b/i.test(pathname),
    "this issuer signs in people of any organization; put your tenant's id in it",
  )
  .transform(({ origin, pathname }) => new URL(origin + pathname.replace(/\/\.well-known\/.*/, '')));

export const isGoogle = (hostname: string) => hostname === 'accounts.google.com';
export const isEntra = (hostname: string) => /^login\.microsoftonline\.(com|us)$/.test(hostname);
