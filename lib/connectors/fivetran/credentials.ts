import * as z from 'zod';
import { pastedSecret, pastedUrl } from '../kit/pasted.js';

export interface FivetranCredentials {
  apiUrl: string;
  apiKey: string;
  apiSecret: string;
}

const halfOfKey = z
  .string('give both apiKey and apiSecret, not the Base64 text that Fivetran shows beside them')
  .trim();

export const credentialsSchema: z.ZodType<FivetranCredentials> = pastedSecret({
  apiKey: halfOfKey,
  apiSecret: halfOfKey,
  url: pastedUrl.optional(),
}).transform(({ url, ...signIn }) => ({ apiUrl: apiUrlOf(url), ...signIn }));

function apiUrlOf(url: URL | undefined): string {
  if (!url || /^(www\.|api\.)?fivetran\.com$/.test(url.hostname)) return 'https://api.fivetran.com/v1';
  return `${url.origin}${url.pathname.replace(/\/v1(\/.*)?$|\/$/, '')}/v1`;
}
