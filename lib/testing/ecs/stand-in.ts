import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { own } from '../../model/json.js';
import { DAY, HOUR, SECOND } from '../../model/time/time.js';
import { ACCOUNT, AwsStandIn, awsError } from '../kit/aws.js';
import { type Answer, type Incoming, ok, type Route, type StandInOptions } from '../kit/stand-in.js';
import { type EcsJob, type EcsPlan, type EcsRequest, runSchema, taskOnWire } from './wire.js';

export interface EcsStandInOptions extends StandInOptions<EcsRequest, EcsPlan> {
  /**
   * The names of the clusters.
   * @default every name is one
   */
  clusters?: string[];
  /**
   * The containers of each family of task definitions.
   * @default every family exists, and takes any container's name
   */
  definitions?: Record<string, { name: string; essential?: boolean }[]>;
  /**
   * How long a new task is missing from reads.
   * @default 0
   */
  lagSeconds?: number;
  /**
   * How long a task takes to stop.
   * @default 0
   */
  stopSeconds?: number;
  /**
   * Whether `ListTasks` takes `startedBy` together with `desiredStatus`, which ECS does not document.
   * @default true
   */
  combinesFilters?: boolean;
}

const PLACE = `arn:aws:ecs:us-east-1:${ACCOUNT}`;
const nameIn = (nameOrArn: string) => nameOrArn.replace(/^arn:[^/]+\//, '');

const cluster = z.string().default('default');
const describeSchema = z.object({ cluster, tasks: z.array(z.string()) });
const listSchema = z.object({ cluster, startedBy: z.string().optional(), desiredStatus: z.string().optional() });
const stopSchema = z.object({ cluster, task: z.string(), reason: z.string().optional() });
const definitionSchema = z.object({ taskDefinition: z.string() });

/** ECS. It forgets a task an hour after it has stopped. Its operations are `submit`, `status`, `cancel`, `find` and `definition`. */
export class EcsStandIn extends AwsStandIn<EcsRequest, EcsPlan> {
  static start(options: EcsStandInOptions = {}): Promise<EcsStandIn> {
    return new EcsStandIn(options).listen();
  }

  readonly service = 'ecs';
  /** While it is set, `RunTask` answers 200 with this reason among its `failures`, and starts nothing. */
  failure: string | undefined;
  readonly #tokens = new Map<string, { at: number; request: string; job?: EcsJob; failure?: string }>();
  readonly #stopReasons = new Map<string, string | undefined>();

  private constructor(private readonly options: EcsStandInOptions) {
    super(options);
  }

  protected route({ headers, body }: Incoming): Route | undefined {
    const inCluster = <Input extends { cluster: string }>(
      schema: z.ZodType<Input>,
      handle: (input: Input) => Answer,
    ) => {
      const input = schema.parse(body);
      const exists = this.options.clusters?.includes(nameIn(input.cluster)) ?? true;
      return exists ? handle(input) : awsError('ClusterNotFoundException', 'Cluster not found.');
    };
    switch (String(headers['x-amz-target']).replace('AmazonEC2ContainerServiceV20141113.', '')) {
      case 'RunTask':
        return { operation: 'submit', handle: () => inCluster(runSchema, (input) => this.#run(input)) };
      case 'DescribeTasks':
        return { operation: 'status', handle: () => inCluster(describeSchema, (input) => this.#describe(input)) };
      case 'ListTasks':
        return { operation: 'find', handle: () => inCluster(listSchema, (input) => this.#list(input)) };
      case 'StopTask':
        return { operation: 'cancel', handle: () => inCluster(stopSchema, (input) => this.#stop(input)) };
      case 'DescribeTaskDefinition':
        return { operation: 'definition', handle: () => this.#define(definitionSchema.parse(body).taskDefinition) };
      default:
        return undefined;
    }
  }

  #containersOf(taskDefinition: string) {
    const { definitions } = this.options;
    return definitions ? own(definitions, nameIn(taskDefinition).replace(/:\d+$/, '')) : [{ name: 'main' }];
  }

  #define(taskDefinition: string): Answer {
    const containers = this.#containersOf(taskDefinition);
    if (!containers) return awsError('ClientException', 'Unable to describe task definition.');
    const [family, revision = '1'] = nameIn(taskDefinition).split(':');
    const containerDefinitions = containers.map((container) => ({ essential: true, ...container }));
    const taskDefinitionArn = `${PLACE}:task-definition/${family}:${revision}`;
    return ok({ taskDefinition: { taskDefinitionArn, family, revision: Number(revision), containerDefinitions } });
  }

  #run(request: EcsRequest): Answer {
    const containers = this.#containersOf(request.taskDefinition);
    if (!containers) return awsError('InvalidParameterException', 'TaskDefinition is inactive');
    const overridden = request.overrides?.containerOverrides ?? [];
    const stray = overridden.find(({ name }) => !containers.some((container) => container.name === name));
    if (stray && this.options.definitions) {
      const message = `Override for container named ${stray.name} is not a container in the TaskDefinition.`;
      return awsError('InvalidParameterException', message);
    }

    const token = `${nameIn(request.cluster)} ${request.clientToken ?? randomUUID()}`;
    let use = this.#tokens.get(token);
    if (!use || this.now() > Math.min(use.at + DAY, (use.job?.endsAt ?? use.at) + HOUR)) {
      const arn = `${PLACE}:task/${nameIn(request.cluster)}/${randomUUID().replaceAll('-', '')}`;
      const { failure } = this;
      use = { at: this.now(), request: JSON.stringify(request), failure };
      if (failure === undefined) use.job = this.startJob(arn, request);
      this.#tokens.set(token, use);
    }
    if (use.request !== JSON.stringify(request)) {
      const resourceIds = use.job ? [use.job.id] : [];
      return awsError('ConflictException', 'The token is in use with other parameters.', 400, { resourceIds });
    }
    if (!use.job) return ok({ tasks: [], failures: [{ reason: use.failure }] });
    const task = this.#onWire(use.job);
    const { taskArn, lastStatus, desiredStatus } = task;
    return ok({ tasks: [use.job.state === 'running' ? task : { taskArn, lastStatus, desiredStatus }], failures: [] });
  }

  #shown(inCluster: string): EcsJob[] {
    const lag = (this.options.lagSeconds ?? 0) * SECOND;
    return this.jobs.filter(
      ({ forgotten, startedAt, endsAt, request }) =>
        !forgotten &&
        this.now() >= startedAt + lag &&
        this.now() <= endsAt + HOUR &&
        nameIn(request.cluster) === nameIn(inCluster),
    );
  }

  #describe(input: z.output<typeof describeSchema>): Answer {
    const found = this.#shown(input.cluster).filter(({ id }) => input.tasks.includes(id));
    const missing = input.tasks.filter((arn) => !found.some(({ id }) => id === arn));
    return ok({
      tasks: found.map((job) => this.#onWire(job)),
      failures: missing.map((arn) => ({ arn, reason: 'MISSING' })),
    });
  }

  #list({ cluster: inCluster, startedBy, desiredStatus }: z.output<typeof listSchema>): Answer {
    if (startedBy && desiredStatus && this.options.combinesFilters === false) {
      return awsError('InvalidParameterException', 'startedBy must be the only filter.');
    }
    const jobs = this.#shown(inCluster).filter(
      (job) =>
        (startedBy === undefined || job.request.startedBy === startedBy) &&
        this.#onWire(job).desiredStatus === (desiredStatus ?? 'RUNNING'),
    );
    return ok({ taskArns: jobs.map(({ id }) => id) });
  }

  #stop({ cluster: inCluster, task, reason }: z.output<typeof stopSchema>): Answer {
    const job = this.#shown(inCluster).find(({ id }) => id === task);
    if (!job) return awsError('InvalidParameterException', 'The referenced task was not found.');
    if (job.state === 'running') this.#stopReasons.set(job.id, reason ?? 'Task stopped by user');
    job.end('cancelled', this.options.stopSeconds);
    return ok({ task: this.#onWire(job) });
  }

  #onWire(job: EcsJob) {
    return taskOnWire(job, this.#containersOf(job.request.taskDefinition) ?? [], this.#stopReasons.get(job.id));
  }
}
