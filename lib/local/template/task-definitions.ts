import * as z from 'zod';
import { CONTAINER_VARIABLES } from '../../model/format/launch.js';
import { parseOrReject, type Stack } from './assembly.js';
import type { ResolvedResource } from './specs.js';

/** One of Relatch's own Fargate task definitions. */
export interface TaskDefinitionSpec {
  family: string;
  /** Without one, the task is the user's image alone. */
  hasLauncher: boolean;
  /** Undefined if only a deployment knows it. */
  image: string | undefined;
  projectDir: string | undefined;
  /** Each variable's secret, as `NAME` or `NAME.field`. */
  secrets: Record<string, string>;
}

const containerSchema = z.object({
  Image: z.string().optional().catch(undefined),
  Environment: z.array(z.object({ Name: z.string(), Value: z.unknown() })),
});
const propertiesSchema = z.object({ Family: z.string(), ContainerDefinitions: z.tuple([containerSchema]) });

export function readTaskDefinition(
  { logicalId, properties }: ResolvedResource,
  assets: Stack['assets'],
): TaskDefinitionSpec {
  const { Family, ContainerDefinitions } = parseOrReject(propertiesSchema, properties, logicalId);
  const [{ Image, Environment }] = ContainerDefinitions;
  const variable = (name: string) => Environment.find(({ Name }) => Name === name)?.Value;
  return {
    family: Family,
    hasLauncher: variable(CONTAINER_VARIABLES.launcher) !== undefined,
    image: Image,
    projectDir: assets.get(String(variable(CONTAINER_VARIABLES.project))),
    secrets: z.record(z.string(), z.string()).parse(JSON.parse(String(variable(CONTAINER_VARIABLES.secrets)))),
  };
}
