import type { Stack } from 'aws-cdk-lib';
import * as z from 'zod';
import { CODE_POOL } from '../connectors/code/options.js';
import { distinctDestinations, notifySchema } from '../model/dag/alerting.js';
import { checkBetweenDags } from '../model/dag/between-dags.js';
import { tokenRefusal } from '../model/dag/dag.js';
import type { Dag, Manifest } from '../model/dag/manifest.js';
import { checkPools, poolLayout, poolsSchema } from '../model/dag/pools.js';
import { Refusal } from '../model/errors.js';
import { jsonBytes } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { listingKeys, parseOrRefuse, strictKeys } from '../model/parsing.js';
import { deployedSources } from './events/patterns.js';
import type { RelatchProps } from './props.js';

/** With the longest dag id, a machine's name is then within the 80 characters that AWS allows. */
const NAME = /^[A-Za-z0-9][\w-]{0,23}$/;

const OPTIONS = Object.keys({
  dags: true,
  name: true,
  credentials: true,
  vars: true,
  pools: true,
  connectors: true,
  code: true,
  alertTopic: true,
  notify: true,
  startPaused: true,
  webhooks: true,
  web: true,
  vpc: true,
  vpcSubnets: true,
  securityGroups: true,
  setRecursiveLoop: true,
} satisfies Record<keyof RelatchProps, true>);

const MEMORY = "give megabytes, from Lambda's 128 to its 10240";
const VARIABLE_NAME =
  'a name must be two or more letters, digits and "_", start with a letter, and not start with RELATCH_';
const codeSchema = strictKeys({
  memoryMb: z.int(MEMORY).min(128, MEMORY).max(10_240, MEMORY).optional(),
  environment: z
    .record(z.string().regex(/^(?!RELATCH_)[A-Za-z]\w+$/), z.string('give text'), {
      error: ({ code }) => (code === 'invalid_key' ? VARIABLE_NAME : undefined),
    })
    .optional(),
});

const optionsSchema = z.strictObject(
  {
    ...Object.fromEntries(OPTIONS.map((option) => [option, z.unknown().optional()])),
    name: z.string().optional(),
    credentials: z.record(z.string(), z.unknown(), 'give an object of secrets by name').optional(),
    vars: z.record(z.string(), z.unknown(), 'give an object of values by name').optional(),
    pools: poolsSchema.optional(),
    connectors: z.array(z.unknown(), 'give a list of files').optional(),
    code: codeSchema.optional(),
    startPaused: z.boolean().optional(),
    webhooks: z.boolean().optional(),
    setRecursiveLoop: z.boolean().optional(),
  },
  listingKeys(OPTIONS),
);

export function manifestOf(stack: Stack, props: RelatchProps): Manifest {
  parseOrRefuse(optionsSchema, props, 'InvalidDag', 'Relatch');
  const { name = 'relatch', dags, startPaused, connectors = [] } = props;
  if (!NAME.test(name)) {
    throw new Refusal('InvalidDag', `"${name}" cannot name a Relatch. Use up to 24 letters, digits, "_" and "-".`);
  }
  // Rights go to `<name>-dag-*`, which must not reach into another Relatch.
  if (/-dag(-|$)/.test(name)) {
    throw new Refusal(
      'InvalidDag',
      `"${name}" cannot name a Relatch: "-dag-" marks a dag's machine. Leave out "-dag".`,
    );
  }
  if (!Array.isArray(dags) || dags.some((dag) => !Array.isArray(dag?.tasks))) {
    throw new Refusal('InvalidDag', "`dags` must be a list of what dag('name', { tasks }) returns.");
  }
  checkCount(name, dags.length, 'dags', LIMITS.dags);
  checkCount(name, dags.flatMap(({ startOn = [] }) => startOn).length, 'startOn entries', LIMITS.eventSources);
  checkCount(name, jsonBytes(dags), 'bytes of dags', LIMITS.manifestBytes);
  checkCount(name, jsonBytes(dags.map(outlineOf)), 'bytes of task ids, dependencies and params', LIMITS.outlineBytes);
  for (const [index, dag] of dags.entries()) {
    if (dags.findIndex(({ id }) => id === dag.id) !== index) {
      throw new Refusal('InvalidDag', `Two dags are named "${dag.id}". Give one another name.`);
    }
    // Only the CDK can tell a token that stands for a number.
    const deployed = JSON.stringify(dag);
    if (JSON.stringify(stack.resolve(JSON.parse(deployed))) !== deployed) throw tokenRefusal(dag.id);
  }
  const pools = poolsOf(props);
  checkPools(dags, pools ?? {});
  checkBetweenDags(dags);
  const notify = parseOrRefuse(notifySchema.optional(), props.notify, 'InvalidDag', 'Relatch: notify');
  const destinations = distinctDestinations([...(notify ?? []), ...dags.flatMap((dag) => dag.notify ?? [])]);
  return {
    name,
    awaitedDags: [
      ...new Set(
        dags.flatMap(({ tasks }: Dag) => tasks.flatMap(({ kind }) => (kind.is === 'other_dag' ? kind.dag : []))),
      ),
    ],
    pools,
    poolLayout: poolLayout(dags),
    notify,
    destinations,
    dags: dags.map((dag) => ({
      ...dag,
      startOn: deployedSources(stack, dag),
      startPaused: dag.startPaused ?? startPaused,
    })),
    hasConnectors: connectors.length > 0,
    webhooks: props.webhooks,
  };
}

function poolsOf({ dags, pools }: RelatchProps): Manifest['pools'] {
  const hasCode = dags.some(({ tasks }) => tasks.some(({ settings }) => settings.pool === CODE_POOL.name));
  return hasCode ? { [CODE_POOL.name]: CODE_POOL.size, ...pools } : pools;
}

function outlineOf(dag: Dag): object {
  const tasks = dag.tasks.map(({ id, after, mapping, connector }) => ({ id, after, mapping, connector }));
  return { ...dag, tasks, mappings: undefined };
}

function checkCount(name: string, count: number, what: string, limit: number): void {
  if (count <= limit) return;
  throw new Refusal(
    'LimitExceeded',
    `Relatch "${name}" has ${count} ${what}; the limit is ${limit}. Move some to one with another name in another stack.`,
  );
}
