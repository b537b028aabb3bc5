import { SAMPLES_MARK } from '../../model/dag/grants.js';
import { functionName } from '../../model/format/api.js';
import type { AwsAccount } from '../account-types.js';
import { TemplateError } from '../errors.js';
import { readStacks, type Stack } from './assembly.js';
import { Resolver } from './resolver.js';
import {
  type FunctionSpec,
  MACHINE,
  type MachineSpec,
  type Override,
  type ResolvedResource,
  ResourceReader,
  type RuleSpec,
  type ScheduleSpec,
  type TableSpec,
} from './specs.js';
import { valuesText } from './values.js';

export interface NotRun {
  stack: string;
  logicalId: string;
  type: string;
}

/** Everything that the engine runs for one Relatch, checked. */
export interface Deployment {
  name: string;
  region: string;
  account: string;
  resources: ResolvedResource[];
  notRun: NotRun[];
  tables: TableSpec[];
  functions: FunctionSpec[];
  machines: MachineSpec[];
  rules: RuleSpec[];
  schedules: ScheduleSpec[];
  /** The texts of the secrets that hold the tasks' values, by ARN. */
  values: Map<string, string>;
}

export function loadDeployment(
  assemblyDir: string,
  wanted: string | undefined,
  override: Override,
  { aws, standIns }: { aws?: AwsAccount; standIns?: boolean } = {},
): Deployment {
  const stacks = readStacks(assemblyDir);
  const { name, stack: home } = choose(stacks, wanted);
  const place = {
    region: home.region ?? aws?.region ?? 'us-east-1',
    account: home.account ?? aws?.id ?? '123456789012',
    stacks,
    isInAccount: (type: string) => aws !== undefined && type === MACHINE,
  };
  const values = new Map<string, string>();
  const resources: ResolvedResource[] = [];
  const foreignMachines: [ResolvedResource, NotRun, Stack][] = [];
  const notRun: NotRun[] = [];
  for (const stack of stacks) {
    const resolver = new Resolver(stack, place);
    for (const [logicalId, resource] of Object.entries(stack.Resources)) {
      const { Type: type, Properties, Metadata, Condition } = resource;
      const resolved = (): ResolvedResource => ({
        logicalId,
        type,
        ...(resolver.identify(logicalId) ?? { name: '', arn: '' }),
        properties: resolver.resolve(Properties) as Record<string, unknown>,
      });
      const listed = { stack: stack.name, logicalId, type };
      if (Metadata['relatch:name'] === name) {
        if (Condition) throw new TemplateError(`The local engine cannot evaluate the Condition of ${logicalId}.`);
        resources.push(resolved());
        if (Metadata[SAMPLES_MARK]) {
          const inAccount = new Resolver(stack, { ...place, isInAccount: () => aws !== undefined });
          values.set(resolved().arn, valuesText(resource, inAccount, override, aws !== undefined));
        }
      } else if (place.isInAccount(type)) continue;
      else if (type === MACHINE && !Metadata['relatch:name']) foreignMachines.push([resolved(), listed, stack]);
      else if (type !== 'AWS::CDK::Metadata') notRun.push(listed);
    }
  }

  const reader = new ResourceReader(resources);
  const deployment: Deployment = {
    name,
    region: place.region,
    account: place.account,
    resources,
    notRun,
    tables: reader.tables(),
    functions: reader.functions(home.assets, override, functionName(name, 'code'), standIns ? 'stand-in' : undefined),
    machines: reader.take(MACHINE).map((resource) => reader.machine(resource, home.assets)),
    rules: reader.rules(),
    schedules: reader.schedules(),
    values,
  };
  reader.rejectTheRest();
  for (const [resource, listed, { assets }] of foreignMachines) {
    try {
      deployment.machines.push(reader.machine(resource, assets));
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      const spec = reader.spec('stateMachine', resource);
      deployment.machines.push({ ...spec, definition: '{}', roleArn: '', problem: error.message });
      notRun.push(listed);
    }
  }
  return deployment;
}

function choose(stacks: Stack[], wanted: string | undefined): { name: string; stack: Stack } {
  const found = stacks.flatMap((stack) => {
    const names = Object.values(stack.Resources).flatMap((resource) => resource.Metadata['relatch:name'] ?? []);
    return [...new Set(names)].map((name) => ({ name, stack }));
  });
  if (found.length === 0) throw new TemplateError('The app has no Relatch construct outside a nested stack.');
  const [first, second] = found.filter(({ name }) => wanted === undefined || name === wanted);
  if (first && !second) return first;
  const choices = found.map(({ name, stack }) => `${name} (in ${stack.name})`).join(', ');
  throw new TemplateError(
    first
      ? `The app has more than one Relatch: ${choices}. Choose one by a name that only it has.`
      : `The app has no Relatch named "${wanted}". It has ${choices}.`,
  );
}
