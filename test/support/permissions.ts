import type { AwsRequest, Call } from '../../lib/local/calls.js';
import type { Engine } from '../../lib/local/engine.js';
import type { JsonObject } from '../../lib/model/json.js';

export interface Permission {
  action: string;
  resource: string;
  /** The request's condition keys. */
  context?: Record<string, string | string[]>;
}

const TRANSACTION_ACTIONS: Record<string, string> = {
  Put: 'PutItem',
  Update: 'UpdateItem',
  Delete: 'DeleteItem',
  ConditionCheck: 'ConditionCheckItem',
};

function tableAccess({ action, input }: AwsRequest): [action: string, path: string][] {
  if (action === 'TransactWriteItems') {
    return (input.TransactItems as Record<string, JsonObject>[])
      .flatMap((item) => Object.entries(item))
      .map(([kind, { TableName }]) => [TRANSACTION_ACTIONS[kind] ?? kind, `${TableName}`]);
  }
  if (input.RequestItems) return Object.keys(input.RequestItems).map((table) => [action, table]);
  return [[action, input.IndexName ? `${input.TableName}/index/${input.IndexName}` : `${input.TableName}`]];
}

/** Of a request for one item. Only the kind of item is kept, so that few requests need simulating. */
function leadingKeys({ Key, Item = Key, ExpressionAttributeValues: values }: JsonObject) {
  const key = (Item?.pk ?? values?.[':pk'])?.S;
  return key ? { 'dynamodb:LeadingKeys': [key.replace(/^(waiters#[a-z]+|[^#]*)#.*/s, '$1#any')] } : undefined;
}

/** By service: what a request for one of the user's own resources needs. `arn` makes a name into an ARN. */
const ACCOUNT_PERMISSIONS = {
  lambda: ({ path }, _input, arn) => [
    { action: 'lambda:InvokeFunction', resource: arn('function:', decodeURIComponent(path.split('/')[3])) },
  ],
  s3: ({ path }) => [{ action: 's3:ListBucket', resource: `arn:aws:s3:::${path.split(/[/?]/)[1]}` }],
  logs: ({ action }, { logGroupName, logStreamName }, arn) =>
    // The engine's own group is in no template. test/constructs/programs.test.ts tries the real ones.
    logGroupName === 'relatch-local'
      ? []
      : [{ action: `logs:${action}`, resource: arn('log-group:', `${logGroupName}:log-stream:${logStreamName}`) }],
  glue: ({ action }, { JobName }, arn) => [{ action: `glue:${action}`, resource: arn('job/', JobName) }],
  ecs({ action }, { cluster, taskDefinition, task, tasks = [task] }, arn) {
    const resources = {
      RunTask: () => arn('task-definition/', taskDefinition),
      DescribeTasks: () => tasks[0],
      StopTask: () => task,
    };
    const context = cluster && { 'ecs:cluster': arn('cluster/', cluster) };
    return [{ action: `ecs:${action}`, resource: resources[action]?.() ?? '*', context }];
  },
};

function accountPermissions(call: Call & { kind: 'account' }, account: string): Permission[] {
  const { service, region, body } = call;
  const arn = (prefix, name) =>
    name.startsWith('arn:') ? name : `arn:aws:${service}:${region}:${account}:${prefix}${name}`;
  return ACCOUNT_PERMISSIONS[service]?.(call, JSON.parse(body || '{}'), arn) ?? [];
}

/** What IAM would have to allow the caller for this call. A fetch, an event and a tick need nothing themselves. */
export function permissionsFor(call: Call, { region, account }: Pick<Engine, 'region' | 'account'>): Permission[] {
  if (call.kind === 'invoke' || call.kind === 'enqueue')
    return [{ action: 'lambda:InvokeFunction', resource: call.functionArn }];
  if (call.kind === 'account') return accountPermissions(call, account);
  if (call.kind !== 'aws') return [];
  const { service, input } = call;
  const arn = (path: string) => `arn:aws:${service}:${region}:${account}:${path}`;
  if (service === 'dynamodb') {
    return tableAccess(call).map(([action, path]) => ({
      action: `dynamodb:${action}`,
      resource: arn(`table/${path}`),
      context: leadingKeys(input),
    }));
  }
  const target = String(input.executionArn ?? input.stateMachineArn ?? input.TopicArn ?? input.SecretId ?? '*');
  // A secret's ARN is its name and six random characters.
  const secret = target.startsWith('arn:') ? target : arn(`secret:${target}-local0`);
  return [{ action: `${service}:${call.action}`, resource: service === 'secretsmanager' ? secret : target }];
}

/** The policy documents that the template attaches to a role. AWS's own managed policies are not among them. */
export function policiesOf(roleLogicalId: string, { resources }: Pick<Engine, 'resources'>): JsonObject[] {
  const role = resources.find(({ logicalId }) => logicalId === roleLogicalId);
  if (!role) throw new Error(`${roleLogicalId} is not one of Relatch's resources.`);
  const list = (value: unknown) => (value ?? []) as unknown[];
  const attached = resources.filter(
    ({ arn, properties }) =>
      list(properties.Roles).includes(role.name) || list(role.properties.ManagedPolicyArns).includes(arn),
  );
  return [...list(role.properties.Policies), ...attached.map(({ properties }) => properties)].map(
    (policy) => (policy as { PolicyDocument: JsonObject }).PolicyDocument,
  );
}
