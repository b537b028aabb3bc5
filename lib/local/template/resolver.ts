import { own } from '../../model/json.js';
import type { Stack } from './assembly.js';

/** Stands where the template has a value that only CloudFormation could know. */
export class Unknown {
  constructor(readonly reason: string) {}
}

/** Stands for Relatch's function URL until the engine has a port for it. */
export const FUNCTION_URL = 'http://function-url.invalid/';
/** Likewise for the hosted page's HTTP API, whatever domain that has in AWS. */
export const API_URL = 'http://http-api.invalid/';

interface Kind {
  nameProperty: string;
  /** The ARN's service and resource. */
  arn: (name: string) => [service: string, resource: string];
  refIsArn?: true;
  /** Whether the engine also serves a resource of this type that is the user's own. */
  shared?: true;
}

const KINDS: Record<string, Kind> = {
  'AWS::DynamoDB::Table': { nameProperty: 'TableName', arn: (name) => ['dynamodb', `table/${name}`] },
  'AWS::Lambda::Function': { nameProperty: 'FunctionName', arn: (name) => ['lambda', `function:${name}`] },
  'AWS::Logs::LogGroup': { nameProperty: 'LogGroupName', arn: (name) => ['logs', `log-group:${name}:*`] },
  'AWS::IAM::Role': { nameProperty: 'RoleName', arn: (name) => ['iam', `role/${name}`] },
  'AWS::IAM::ManagedPolicy': {
    nameProperty: 'ManagedPolicyName',
    arn: (name) => ['iam', `policy/${name}`],
    refIsArn: true,
  },
  'AWS::ECS::Cluster': { nameProperty: 'ClusterName', arn: (name) => ['ecs', `cluster/${name}`] },
  'AWS::SQS::Queue': { nameProperty: 'QueueName', arn: (name) => ['sqs', name] },
  'AWS::CloudWatch::Alarm': { nameProperty: 'AlarmName', arn: (name) => ['cloudwatch', `alarm:${name}`] },
  'AWS::Events::EventBus': { nameProperty: 'Name', arn: (name) => ['events', `event-bus/${name}`] },
  'AWS::Events::Rule': { nameProperty: 'Name', arn: (name) => ['events', `rule/${name}`] },
  'AWS::Scheduler::Schedule': { nameProperty: 'Name', arn: (name) => ['scheduler', `schedule/default/${name}`] },
  'AWS::Scheduler::ScheduleGroup': { nameProperty: 'Name', arn: (name) => ['scheduler', `schedule-group/${name}`] },
  'AWS::SNS::Topic': { nameProperty: 'TopicName', arn: (name) => ['sns', name], refIsArn: true, shared: true },
  'AWS::SecretsManager::Secret': {
    nameProperty: 'Name',
    arn: (name) => ['secretsmanager', `secret:${name}-local0`],
    refIsArn: true,
    shared: true,
  },
  'AWS::StepFunctions::StateMachine': {
    nameProperty: 'StateMachineName',
    arn: (name) => ['states', `stateMachine:${name}`],
    refIsArn: true,
    shared: true,
  },
};

interface Place {
  region: string;
  account: string;
  stacks: Stack[];
  /** Whether the user's own resources of a type are those of a real account, where the engine cannot make up names. */
  isInAccount(type: string): boolean;
}

/** Evaluates one stack's intrinsic functions. What cannot be known becomes an `Unknown`, in place. */
export class Resolver {
  constructor(
    private readonly stack: Stack,
    private readonly place: Place,
  ) {}

  /** The name and ARN that a resource has on the engine. Both are the same at every start. */
  identify(logicalId: string): { name: string; arn: string } | undefined {
    const resource = own(this.stack.Resources, logicalId);
    const kind = resource && own(KINDS, resource.Type);
    if (!kind || !(kind.shared || resource.Metadata['relatch:name'])) return undefined;
    const given = this.resolve(resource.Properties[kind.nameProperty]);
    const isExact = typeof given === 'string' && resource.Type !== 'AWS::SecretsManager::Secret';
    if (!isExact && !resource.Metadata['relatch:name'] && this.place.isInAccount(resource.Type)) return undefined;
    const name = typeof given === 'string' ? given : `${this.stack.name}-${logicalId}`;
    const [service, path] = kind.arn(name);
    const region = service === 'iam' ? '' : this.place.region;
    return { name, arn: `arn:aws:${service}:${region}:${this.place.account}:${path}` };
  }

  resolve(value: unknown): unknown {
    if (typeof value === 'string' && value.startsWith('{{resolve:')) return new Unknown('it is a dynamic reference');
    if (Array.isArray(value)) return value.map((item) => this.resolve(item));
    if (typeof value !== 'object' || value === null) return value;
    const entries = Object.entries(value).map(([key, item]) => [key, this.resolve(item)] as const);
    const [only, ...others] = entries;
    if (!only || others.length > 0 || !/^(Ref$|Fn::)/.test(only[0])) return Object.fromEntries(entries);
    const args = [only[1]].flat();
    return args.flat().find((arg) => arg instanceof Unknown) ?? this.#apply(only[0], args);
  }

  #apply(intrinsic: string, [first, second]: unknown[]): unknown {
    switch (intrinsic) {
      case 'Ref':
        return this.#ref(String(first));
      case 'Fn::GetAtt':
        return this.#attribute(String(first), String(second));
      case 'Fn::Join':
        return this.resolve((second as unknown[]).join(String(first)));
      case 'Fn::Split':
        return String(second).split(String(first));
      case 'Fn::Select':
        return (second as unknown[])[Number(first)] ?? new Unknown('it selects past the end of a list');
      case 'Fn::Sub':
        return this.#substitute(String(first), (second ?? {}) as Record<string, unknown>);
      case 'Fn::ImportValue':
        return this.#imported(String(first));
      default:
        return new Unknown(`it uses ${intrinsic}`);
    }
  }

  #ref(id: string): unknown {
    const pseudo = {
      'AWS::Partition': 'aws',
      'AWS::Region': this.place.region,
      'AWS::AccountId': this.place.account,
      'AWS::URLSuffix': 'amazonaws.com',
      'AWS::StackName': this.stack.name,
    };
    const parameter = own(this.stack.Parameters, id);
    if (parameter?.Default !== undefined && /^(String|Number)$/.test(parameter.Type)) return String(parameter.Default);
    const identity = this.identify(id);
    if (!identity) return own(pseudo, id) ?? new Unknown(`it refers to ${id}, which only a deployment provides`);
    return KINDS[this.stack.Resources[id]?.Type ?? '']?.refIsArn ? identity.arn : identity.name;
  }

  #attribute(id: string, attribute: string): unknown {
    const identity = this.identify(id);
    if (attribute === 'FunctionUrl' && own(this.stack.Resources, id)?.Metadata['relatch:name']) return FUNCTION_URL;
    if (identity && /^(Topic)?Arn$/.test(attribute)) return identity.arn;
    if (identity && /^(Topic|Queue)?Name$/.test(attribute)) return identity.name;
    return new Unknown(`it refers to ${id}.${attribute}, which only a deployment provides`);
  }

  #substitute(text: string, variables: Record<string, unknown>): unknown {
    const parts = text.split(/\$\{([^}]+)\}/).map((part, index) => {
      if (index % 2 === 0) return part;
      if (part.startsWith('!')) return `\${${part.slice(1)}}`;
      const [id = '', attribute] = part.split('.');
      return own(variables, part) ?? (attribute ? this.#attribute(id, attribute) : this.#ref(id));
    });
    return parts.find((part) => part instanceof Unknown) ?? parts.join('');
  }

  #imported(name: string): unknown {
    for (const stack of this.place.stacks) {
      const output = Object.values(stack.Outputs).find((candidate) => candidate.Export?.Name === name);
      if (output) return new Resolver(stack, this.place).resolve(output.Value);
    }
    return new Unknown(`it imports ${name} from a stack outside this app`);
  }
}
