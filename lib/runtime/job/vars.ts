import type { VendorContext } from './vendors.js';

/** The values of these vars: the construct's own, and those that tasks bring. Throws a `ConnectorError`. */
export async function readVars(
  context: Pick<VendorContext, 'vars' | 'deployedValues'>,
  names: readonly string[],
): Promise<Record<string, string>> {
  const given = names.flatMap((name) => {
    const value = context.vars(name);
    return value === undefined ? [] : [[name, value] as const];
  });
  const brought = await context.deployedValues(names.filter((name) => context.vars(name) === undefined));
  return { ...Object.fromEntries(given), ...brought };
}
