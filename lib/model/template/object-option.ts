import * as z from 'zod';
import { Refusal } from '../errors.js';
import type { JsonObject } from '../json.js';

// An option that is an object may instead be one template that gives the object, as in `input: '{{ item }}'`.

export type ObjectOrTemplate = JsonObject | `${string}{{${string}}}${string}`;

const ONE_TEMPLATE = /^\s*\{\{([^{}]+?)(\|\s*native\s*)?\}\}\s*$/;

/** Text would be of no use here, so the template needs no `| native`. */
export function objectOrTemplate(object: z.ZodType<JsonObject>): z.ZodType<ObjectOrTemplate, ObjectOrTemplate> {
  const template = z.string().transform((text) => text.replace(ONE_TEMPLATE, '{{$1| native }}') as ObjectOrTemplate);
  return z.custom<ObjectOrTemplate>().transform((given, context) => {
    const parsed = (typeof given === 'string' && ONE_TEMPLATE.test(given) ? template : object).safeParse(given);
    for (const { message, path } of parsed.error?.issues ?? []) context.addIssue({ code: 'custom', message, path });
    return parsed.data ?? z.NEVER;
  });
}

/** The option once its templates are filled in. A value that only looks like a template is not filled again. */
export function filledObject(option: string, value: ObjectOrTemplate | undefined): JsonObject | undefined {
  if (typeof value === 'string') throw new Refusal('InvalidTemplate', `${option} must come to an object.`);
  return value;
}
