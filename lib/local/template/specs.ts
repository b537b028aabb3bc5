import { readFileSync } from 'node:fs';
import type * as z from 'zod';
import { environmentName } from '../../model/dag/manifest.js';
import { NETWORK_VARIABLE } from '../../model/format/launch.js';
import { own } from '../../model/json.js';
import { PAGE_VARIABLE } from '../../model/page-links.js';
import type { Caller } from '../calls.js';
import { TemplateError, UnresolvedVariable } from '../errors.js';
import { parseScheduleExpression } from '../events/schedule-expression.js';
import { type Definition, parseDefinition } from '../states/definition.js';
import { parseOrReject, type Stack } from './assembly.js';
import * as schemas from './properties.js';
import { API_URL, FUNCTION_URL, Unknown } from './resolver.js';

export interface ResolvedResource {
  logicalId: string;
  type: string;
  /** Empty for a type that has none, such as an inline policy. */
  name: string;
  arn: string;
  /** A value that only a deployment can know appears as `{reason}`. */
  properties: Record<string, unknown>;
}

interface Spec {
  name: string;
  arn: string;
  caller: Caller;
}

export interface TableSpec extends Pick<schemas.TableProperties, 'KeySchema' | 'AttributeDefinitions'> {
  TableName: string;
  GlobalSecondaryIndexes: schemas.TableProperties['GlobalSecondaryIndexes'];
}

export interface FunctionSpec extends Spec {
  /** Whether it runs the user's own code. */
  isRunner: boolean;
  /** Whether it is a `runPython` task's, for which the engine starts a launcher. */
  isPython: boolean;
  codeDir: string;
  handler: string;
  timeoutSeconds: number;
  memoryMb: number;
  variables: Record<string, string>;
  /** What stands for its function URL, or for the HTTP API in front of it. */
  url: string | undefined;
  /** The name of the event bus that is told when an asynchronous invocation succeeds. */
  successBus: string | undefined;
  /** What follows when an asynchronous invocation fails. */
  onFailure: { retries: number; maxAgeSeconds: number; queueArn: string | undefined };
}

export interface MachineSpec extends Spec {
  definition: Definition;
  definitionText: string;
  roleArn: string;
  /** Why a user's own machine cannot be started here. */
  problem?: string;
}

export type RuleSpec = Spec & schemas.RuleProperties;
export type ScheduleSpec = Spec & schemas.ScheduleProperties;

export type Override = (variableName: string) => string | undefined;

export const MACHINE = 'AWS::StepFunctions::StateMachine';

/** A local task has the machine's network, and the hosted page a port of the engine. */
const LOCAL_VALUES = { [NETWORK_VARIABLE]: 'subnet-local sg-local', [PAGE_VARIABLE]: API_URL };

/** Turns resources into specs, and remembers which ones nothing has read. */
export class ResourceReader {
  readonly #taken = new Set<string>();

  constructor(private readonly resources: ResolvedResource[]) {}

  take(type: string): ResolvedResource[] {
    this.#taken.add(type);
    return this.resources.filter((resource) => resource.type === type);
  }

  rejectTheRest(): void {
    const stray = this.resources.find(({ type }) => !this.#taken.has(type) && !schemas.PASSIVE_TYPES.test(type));
    if (stray) throw new TemplateError(`The local engine cannot run ${stray.logicalId}, of type ${stray.type}.`);
  }

  spec(kind: Caller['kind'], { name, arn, logicalId }: ResolvedResource, roleArn?: unknown): Spec {
    const role = this.resources.find((resource) => resource.arn === roleArn)?.logicalId;
    return { name, arn, caller: { kind, name, logicalId, role } };
  }

  tables(): TableSpec[] {
    return this.#read('AWS::DynamoDB::Table', schemas.tableProperties).map(([{ name }, table]) => ({
      TableName: name,
      KeySchema: table.KeySchema,
      AttributeDefinitions: table.AttributeDefinitions,
      GlobalSecondaryIndexes: table.GlobalSecondaryIndexes,
    }));
  }

  /** `ifUnknown` is the value of a variable that only a deployment knows. Without it, such a variable is refused. */
  functions(assets: Stack['assets'], override: Override, runnerName: string, ifUnknown?: string): FunctionSpec[] {
    const configs = this.#read('AWS::Lambda::EventInvokeConfig', schemas.eventInvokeProperties);
    const urls = this.#read('AWS::Lambda::Url', schemas.functionUrlProperties);
    const apis = this.#read('AWS::ApiGatewayV2::Integration', schemas.integrationProperties);
    return this.#read('AWS::Lambda::Function', schemas.functionProperties).map(([resource, properties]) => {
      const codeDir = assets.get(properties.Code.S3Key);
      if (!codeDir) throw new TemplateError(`The code of ${resource.logicalId} is not an asset of this app.`);
      const config = configs.find(([, { FunctionName }]) => FunctionName === resource.name)?.[1];
      const isRunner = resource.name === runnerName;
      const hasUrl = urls.some(([, { TargetFunctionArn }]) => TargetFunctionArn === resource.arn);
      const hasApi = apis.some(([, { IntegrationUri }]) => IntegrationUri === resource.arn);
      const variables = Object.entries(properties.Environment.Variables).map(([variable, declared]) => {
        // The user's own variables are set as their vars are, so that nothing is taken from their shell by chance.
        const setBy =
          isRunner && !variable.startsWith('RELATCH_') ? `RELATCH_VAR_${environmentName(variable)}` : variable;
        const value = own(LOCAL_VALUES, variable) ?? override(setBy) ?? declared;
        if (!(value instanceof Unknown)) return [variable, String(value)];
        // Dags can be run without the page's provider.
        if (hasApi) return [variable, ''];
        if (ifUnknown === undefined) throw new UnresolvedVariable(setBy, value.reason);
        return [variable, ifUnknown];
      });
      return {
        ...this.spec('function', resource, properties.Role),
        isRunner,
        isPython: properties.Runtime.startsWith('python'),
        codeDir,
        handler: properties.Handler,
        timeoutSeconds: properties.Timeout,
        memoryMb: properties.MemorySize,
        variables: Object.fromEntries(variables),
        url: hasUrl ? FUNCTION_URL : hasApi ? API_URL : undefined,
        successBus: config?.DestinationConfig?.OnSuccess?.Destination.split('/')[1],
        onFailure: {
          retries: config?.MaximumRetryAttempts ?? 2,
          maxAgeSeconds: config?.MaximumEventAgeInSeconds ?? 21_600,
          queueArn: config?.DestinationConfig?.OnFailure?.Destination ?? properties.DeadLetterConfig?.TargetArn,
        },
      };
    });
  }

  machine(resource: ResolvedResource, assets: Stack['assets']): MachineSpec {
    const properties = parseOrReject(schemas.machineProperties, resource.properties, resource.logicalId);
    const file = assets.get(properties.DefinitionS3Location?.Key ?? '');
    const written = properties.DefinitionString ?? (file && readFileSync(file, 'utf8'));
    if (!written)
      throw new TemplateError(`The definition of ${resource.logicalId} is neither text nor an asset of this app.`);
    const definitionText = Object.entries(properties.DefinitionSubstitutions).reduce(
      (text, [key, value]) => text.replaceAll(`\${${key}}`, () => value),
      written,
    );
    const definition = parseDefinition(definitionText, resource.name, (it) => this.#has('AWS::Lambda::Function', it));
    const roleArn = typeof properties.RoleArn === 'string' ? properties.RoleArn : '';
    return { ...this.spec('stateMachine', resource, properties.RoleArn), definition, definitionText, roleArn };
  }

  rules(): RuleSpec[] {
    return this.#read('AWS::Events::Rule', schemas.ruleProperties).map(([resource, rule]) => {
      for (const target of rule.Targets) this.#checkTarget(resource, target.Arn, ['AWS::Lambda::Function']);
      return { ...rule, ...this.spec('rule', resource) };
    });
  }

  schedules(): ScheduleSpec[] {
    return this.#read('AWS::Scheduler::Schedule', schemas.scheduleProperties).map(([resource, schedule]) => {
      this.#checkTarget(resource, schedule.Target.Arn, ['AWS::Lambda::Function', MACHINE]);
      parseScheduleExpression(schedule.ScheduleExpression, schedule.ScheduleExpressionTimezone, 0);
      return { ...schedule, ...this.spec('schedule', resource, schedule.Target.RoleArn) };
    });
  }

  #read<T>(type: string, schema: z.ZodType<T>): [ResolvedResource, T][] {
    return this.take(type).map((each) => [each, parseOrReject(schema, each.properties, each.logicalId)]);
  }

  #has(type: string, nameOrArn: string): boolean {
    return this.resources.some((each) => each.type === type && (each.arn === nameOrArn || each.name === nameOrArn));
  }

  #checkTarget({ logicalId }: ResolvedResource, arn: string, types: string[]): void {
    if (types.some((type) => this.#has(type, arn))) return;
    throw new TemplateError(`The local engine cannot run ${logicalId}: it cannot deliver to ${arn}.`);
  }
}
