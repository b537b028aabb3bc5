import * as z from 'zod';
import type { Right } from '../../model/format/api.js';
import { isGoogle } from './settings.js';

// Who a person is, and what the lists allow them. Both sides are *entries*: an address, `@domain` or `group:NAME`.

export interface Lists {
  viewers: string[];
  operators: string[];
}

export const personSchema = z.object({
  /** The provider's own id, which never passes to somebody else. */
  sub: z.string(),
  /** As the page and the history of actions show them. */
  name: z.string(),
  /** The entries that the provider vouched for when they signed in. */
  entries: z.array(z.string()),
});
export type Person = z.output<typeof personSchema>;

export const GROUP = 'group:';

/** `toLowerCase` would turn the Kelvin sign into a k, and so one address into another. */
const lowerAscii = (text: string) => text.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase());

const ENTRY_FORM = 'give an address, "@example.com" or "group:NAME"';

export const entrySchema = z
  .string(ENTRY_FORM)
  .trim()
  .transform((text) =>
    /^group:/i.test(text)
      ? GROUP + text.slice(GROUP.length).trim()
      : lowerAscii(text.replace(/^[^<>]*<(.*)>$/, '$1').replace(/^(mailto:|\*(?=@))/i, '')),
  )
  .refine((entry) => /^group:.+$|^[^\s@*,;<>:]*@[^\s@*,;<>.]+(\.[^\s@*,;<>.]+)+$/.test(entry), ENTRY_FORM);

const text = z.string().optional().catch(undefined);
/** Cognito gives the flag as text. */
const flag = z
  .unknown()
  .optional()
  .transform((value) => value === true || value === 'true');
const names = z.union([z.array(z.string()), z.string().transform((name) => [name])]).catch([]);

const claimsSchema = z.object({
  email: text,
  email_verified: flag,
  /** Entra's word that the address's domain belongs to the tenant. */
  xms_edov: flag,
  /** The Google Workspace that manages the account. */
  hd: text,
  groups: names,
  'cognito:groups': names,
});

function addressEntries(issuer: URL, claims: z.output<typeof claimsSchema>): string[] {
  if (!claims.email?.includes('@') || !(claims.email_verified || claims.xms_edov)) return [];
  const address = lowerAscii(claims.email);
  // Such an address would read as another kind of entry.
  if (address.startsWith('@') || address.startsWith(GROUP)) return [];
  const domain = address.slice(address.lastIndexOf('@'));
  if (!isGoogle(issuer.hostname)) return [address, domain];
  // A personal Google account keeps the address that it once verified, also after its owner has left that company.
  if (claims.hd) return [address, `@${lowerAscii(claims.hd)}`];
  return domain === '@gmail.com' ? [address] : [];
}

/**
 * `sources` are the ID token's claims and the user info. Each must vouch for its own address. Only the groups on the
 * lists are kept, because a cookie holds 4 KB.
 */
export function personOf(issuer: URL, sub: string, sources: object[], { viewers, operators }: Lists): Person {
  const all = sources.map((source) => claimsSchema.parse(source));
  const addresses = all.flatMap((claims) => addressEntries(issuer, claims));
  const groups = all.flatMap((claims) => [...claims.groups, ...claims['cognito:groups']]).map((name) => GROUP + name);
  const named = groups.filter((group) => viewers.includes(group) || operators.includes(group));
  const unverified = all.find(({ email }) => email)?.email?.slice(0, 100);
  const name = addresses[0] ?? (unverified ? `${unverified} (unverified; id ${sub})` : `id ${sub}`);
  return { sub, name, entries: [...new Set([...addresses, ...named])] };
}

export function rightOf({ entries }: Person, { viewers, operators }: Lists): Right | undefined {
  if (entries.some((entry) => operators.includes(entry))) return 'operate';
  return entries.some((entry) => viewers.includes(entry)) ? 'read' : undefined;
}
