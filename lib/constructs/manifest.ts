import type { Stack } from 'aws-cdk-lib';
import { tokenRefusal } from '../model/dag.js';
import { Refusal } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import type { Manifest } from '../model/manifest.js';
import type { RelatchProps } from './relatch.js';

/** With the longest dag id, a machine's name is then within the 80 characters that AWS allows. */
const NAME = /^[A-Za-z0-9][\w-]{0,23}$/;

export function manifestOf(stack: Stack, props: RelatchProps): Manifest {
  const { name = 'relatch', dags, startPaused = false, connectors = [] } = props;
  if (!NAME.test(name)) {
    throw new Refusal('InvalidDag', `"${name}" cannot name a Relatch. Use up to 24 letters, digits, "_" and "-".`);
  }
  if (!Array.isArray(dags) || dags.some((dag) => !Array.isArray(dag?.tasks))) {
    throw new Refusal('InvalidDag', "`dags` must be a list of what dag('name', { tasks }) returns.");
  }
  if (dags.length > LIMITS.dags) {
    throw new Refusal(
      'LimitExceeded',
      `Relatch "${name}" has ${dags.length} dags; the limit is ${LIMITS.dags}. Move some to one with another name in another stack.`,
    );
  }
  for (const [index, dag] of dags.entries()) {
    if (dags.findIndex(({ id }) => id === dag.id) !== index) {
      throw new Refusal('InvalidDag', `Two dags are named "${dag.id}". Give one another name.`);
    }
    // Only the CDK can tell a token that stands for a number.
    if (JSON.stringify(stack.resolve(dag)) !== JSON.stringify(dag)) throw tokenRefusal(dag.id);
  }
  return {
    name,
    dags: dags.map((dag) => ({ ...dag, startPaused: dag.startPaused ?? startPaused })),
    hasConnectors: connectors.length > 0,
  };
}
