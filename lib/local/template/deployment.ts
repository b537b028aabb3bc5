import { SAMPLE_BUCKET_MARK, SAMPLES_MARK } from '../../model/dag/grants.js';
import { functionName } from '../../model/format/api.js';
import type { AwsAccount } from '../account-types.js';
import { TemplateError } from '../errors.js';
import type { Stack } from './assembly.js';
import { chooseRelatch } from './choice.js';
import { Resolver, Unknown } from './resolver.js';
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
import { readTaskDefinition, type TaskDefinitionSpec } from './task-definitions.js';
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
  taskDefinitions: TaskDefinitionSpec[];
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
  { aws, standIns, stack }: { aws?: AwsAccount; standIns?: boolean; stack?: string } = {},
): Deployment {
  const { name, home, stacks } = chooseRelatch(assemblyDir, { name: wanted, stack });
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
    const inAccount = new Resolver(stack, { ...place, isInAccount: () => aws !== undefined });
    for (const [logicalId, resource] of Object.entries(stack.Resources)) {
      const { Type: type, Properties, Metadata, Condition } = resource;
      // The user's code takes its variables to their account, where a made-up ARN names nothing.
      const isRunner = type === 'AWS::Lambda::Function' && Properties.FunctionName === functionName(name, 'code');
      const resolved = (): ResolvedResource => ({
        logicalId,
        type,
        ...(resolver.identify(logicalId) ?? { name: '', arn: '' }),
        properties: (isRunner ? inAccount : resolver).resolve(Properties) as Record<string, unknown>,
      });
      const listed = { stack: stack.name, logicalId, type };
      if (Metadata['relatch:name'] === name) {
        if (Condition) throw new TemplateError(`The local engine cannot evaluate the Condition of ${logicalId}.`);
        resources.push(withSampleBucket(resolved(), Metadata[SAMPLE_BUCKET_MARK]));
        if (Metadata[SAMPLES_MARK]) {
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
    taskDefinitions: reader.take('AWS::ECS::TaskDefinition').map((each) => readTaskDefinition(each, home.assets)),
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
      const definition = { StartAt: '', States: {} };
      deployment.machines.push({ ...spec, definition, definitionText: '{}', roleArn: '', problem: error.message });
      notRun.push(listed);
    }
  }
  return deployment;
}

/** A rule whose bucket only a deployment names takes the events of a bucket with this name. */
function withSampleBucket(rule: ResolvedResource, sample: string | undefined): ResolvedResource {
  if (sample === undefined) return rule;
  const text = JSON.stringify(rule.properties.EventPattern, (_, value) => (value instanceof Unknown ? sample : value));
  return { ...rule, properties: { ...rule.properties, EventPattern: JSON.parse(text) } };
}
