import * as z from 'zod';
import { SAMPLES_MARK } from '../../model/dag/grants.js';
import { environmentName } from '../../model/dag/manifest.js';
import { parseOrReject, type Resource } from './assembly.js';
import type { Resolver } from './resolver.js';
import type { Override } from './specs.js';

const propertiesSchema = z.object({
  SecretString: z.object({ 'Fn::Sub': z.tuple([z.string(), z.record(z.string(), z.unknown())]) }),
});

/**
 * The text of a secret that holds the values of the constructs which tasks name. One that only a deployment knows comes
 * from its variable, else from its sample. A sample is never sent to a real account: the value is then left empty, so
 * that only the tasks which need it fail, and name the variable.
 */
export function valuesText(secret: Resource, resolver: Resolver, override: Override, isRealAccount: boolean): string {
  const [, values] = parseOrReject(propertiesSchema, secret.Properties, "the tasks' values").SecretString['Fn::Sub'];
  const lines = Object.entries(values).map(([name, declared]) => {
    const value = override(`RELATCH_VAR_${environmentName(name)}`)?.trim() || resolver.resolve(declared);
    const sample = isRealAccount ? '' : secret.Metadata[SAMPLES_MARK]?.[name];
    return `${name}=${typeof value === 'string' ? value : sample}`;
  });
  return lines.join('\n');
}
