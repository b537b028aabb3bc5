import { unescape as decodeUrl } from 'node:querystring';
import * as z from 'zod';
import { hasTemplate } from '../../model/template/syntax.js';
import { lasting } from '../connector-error.js';

/** A kind of AWS resource that an option names. */
export interface ResourceKind {
  /** As in an ARN. */
  service: string;
  /** What stands before the name in an ARN, such as `cluster/`. */
  prefix: string;
  /** A whole name. It must not let through `*` or `?`, which IAM would read as wildcards. */
  name: RegExp;
  /** Picks the name out of the address of the resource's page in the console. Several groups are joined by `:`. */
  page?: RegExp;
  /** What to give, for a refusal. */
  help: string;
}

export interface Located {
  name: string;
  /** Absent for a bare name, which is in the stack's own region. */
  region?: string;
}

const ARN = /^arn:aws[a-z-]*:([a-z0-9-]+):([a-z0-9-]*):(?:\d{12})?:(.+)$/;

/** Reads a name or an ARN. */
export function locate(kind: ResourceKind, text: string): Located | undefined {
  if (!text.startsWith('arn:')) return kind.name.test(text) ? { name: text } : undefined;
  const [, service, region, path = ''] = ARN.exec(text) ?? [];
  const name = path.slice(kind.prefix.length);
  const fits = service === kind.service && path.startsWith(kind.prefix) && kind.name.test(name);
  return fits ? { name, region: region || undefined } : undefined;
}

/** `locate` for a connector, which is given options with their templates filled in. */
export function located(kind: ResourceKind, text: string): Located {
  const found = locate(kind, text);
  if (found) return found;
  throw lasting('InvalidOptions', `"${text}" names nothing; ${kind.help}.`);
}

function nameIn({ page }: ResourceKind, text: string): string {
  const groups = text.startsWith('https://') ? page?.exec(text)?.slice(1) : undefined;
  return groups ? decodeUrl(groups.filter(Boolean).join(':')) : text;
}

/** An option that holds a name, an ARN, the address of a console page, or a template for one of them. */
export function resourceOption(kind: ResourceKind) {
  return (
    z
      .string(kind.help)
      .trim()
      .transform((text) => nameIn(kind, text))
      // A CDK token passes, so that `dag()` can refuse it with the fix.
      .refine((text) => hasTemplate(text) || text.includes('{Token[') || locate(kind, text), kind.help)
  );
}

/** An option whose values AWS takes only as text. Numbers and booleans are written as text. */
export const textValues = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean()], 'give text, a number or a boolean'),
  'give an object of values by name',
);

/** The `request` option: more fields for the service's own call, but none of those that Relatch sets. */
export function requestOption(reserved: Record<string, string>) {
  return z.record(z.string(), z.json(), 'give an object, not JSON text').superRefine((request, context) => {
    for (const [field, instead] of Object.entries(reserved)) {
      if (field in request) context.addIssue(`leave out ${field}: ${instead}`);
    }
  });
}
