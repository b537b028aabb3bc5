import type * as z from 'zod';

/**
 * Those of `candidates` that are in `options` and that `schema` has a use for: it neither refuses them as unknown nor
 * drops them. The schema is tried, not inspected, since a user's may be a union, a record or a pipe.
 */
export function keysTakenBy(
  schema: z.ZodType,
  options: Record<string, unknown>,
  candidates: readonly string[],
): string[] {
  const present = candidates.filter((key) => Object.hasOwn(options, key));
  if (present.length === 0) return [];
  const issues = schema.safeParse(options).error?.issues ?? [];
  const unknown = present.filter((key) => isUnknown(key, issues));
  const parsed = schema.safeParse(
    Object.fromEntries(Object.entries(options).filter(([key]) => !unknown.includes(key))),
  );
  return present.filter((key) => !unknown.includes(key) && (!parsed.success || key in Object(parsed.data)));
}

function isUnknown(key: string, issues: readonly z.core.$ZodIssue[]): boolean {
  return issues.some((issue) => {
    if (issue.path.length > 0) return false;
    if (issue.code === 'unrecognized_keys') return issue.keys.includes(key);
    return issue.code === 'invalid_union' && issue.errors.every((branch) => isUnknown(key, branch));
  });
}
