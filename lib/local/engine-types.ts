import type { CodeEnd } from '../model/format/code.js';
import type { AwsAccount } from './account-types.js';
import type { Interceptor } from './calls.js';
import type { clientConfigFor } from './client-config.js';
import type { Clock } from './clock.js';
import type { BusEvent } from './events/pattern.js';
import type { Lag } from './lag.js';
import type { Counters, DeadLetter, LogEntry, TopicMessage } from './records.js';
import type { ExecutionSummary } from './states/execution.js';
import type { NotRun } from './template/deployment.js';
import type { DeploymentPart } from './template/halfway.js';
import type { ResolvedResource } from './template/specs.js';
import type { WireReply, WireRequest } from './wire-messages.js';

/** Stands in for an attempt's process, or gives undefined to let it run. `stop` aborts when it is asked to stop. */
export type Play = (attempt: {
  key: string;
  dag: string;
  task: string;
  launch: object;
  stop: AbortSignal;
}) => Promise<CodeEnd> | undefined;

export interface EngineOptions {
  /** A synthesized app: a `cdk.out` folder. */
  assemblyDir: string;
  /** Which Relatch to run. Default: the app's only one. */
  name?: string;
  /** Its stack, where several have a Relatch of that name. */
  stack?: string;
  /** How a command that reaches this engine begins, for the alerts that it posts. Default: as for a deployed stack. */
  program?: string;
  /** A folder for table items and executions, which then outlive the process. Default: in memory. */
  stateDir?: string;
  /** The port on 127.0.0.1. Default: a free one. */
  port?: number;
  /** Default: real time. */
  clock?: Clock;
  /** Drives retry jitter and the handlers' `Math.random`. Default `Math.random`. */
  random?: () => number;
  /** A secret's value, by the id that a handler asks for. Default: there are no secrets. */
  secrets?: (secretId: string) => string | undefined;
  /** Overrides a variable that the template gives a function. Default: none is overridden. */
  environment?: (variableName: string) => string | undefined;
  /** Lets tasks reach this account, and runs none of the user's own state machines. Default: they reach none. */
  aws?: AwsAccount;
  /** Lets a stand-in play every job but the user's own code, and makes up the variables that only a deployment knows. */
  standIns?: boolean;
  /** Which schedules fire; `target` is the name of a function or state machine. Default: none. */
  schedules?: (schedule: { name: string; target: string }) => boolean;
  /**
   * How many invocations of a function start at once in a burst. Further containers are added only while those wait
   * for something. Fewer cost less processor time, and more give races more chances.
   * Default: 1 on the real clock, else 4.
   */
  eagerContainers?: number;
  /** Lets the table's index, DescribeExecution and ListExecutions lag. Not for a `stateDir`. Default: none does. */
  lag?: Lag;
  /** Stands in for the processes of the user's own code. Default: they really run. */
  play?: Play;
  /** Sees, and may disturb, every call between the engine's parts. Default: none. */
  intercept?: Interceptor;
  /** Called with each line that is logged. Default: none. */
  onLog?: (entry: LogEntry) => void;
  /** Called with each message that a topic gets. Default: none. */
  onPublish?: (message: TopicMessage) => void;
}

export interface Engine {
  /** The name of the Relatch that it runs. */
  readonly name: string;
  /** Answers the AWS SDK's DynamoDB, Step Functions, Lambda and SNS calls. */
  readonly endpoint: string;
  readonly region: string;
  readonly account: string;
  /** For the constructor of any AWS SDK client. */
  readonly clientConfig: ReturnType<typeof clientConfigFor>;
  /** The app's other resources, which the engine leaves out. */
  readonly notRun: readonly NotRun[];
  /** Relatch's resources, with references resolved: roles and policies among them. */
  readonly resources: readonly ResolvedResource[];
  /** Replaceable at any time. */
  intercept: Interceptor | undefined;
  /** These four lists keep at least their latest 10,000 entries. */
  readonly messages: readonly TopicMessage[];
  readonly deadLetters: readonly DeadLetter[];
  readonly logs: readonly LogEntry[];
  /** Faults of the engine, and anything unexpected that an interceptor threw. A test expects none. */
  readonly errors: readonly unknown[];
  readonly counters: Counters;
  /** Resolves, with the reason, if the engine stops itself because its state folder did not take a write. */
  readonly failed: Promise<Error>;
  /** Every execution of the last 90 days, oldest first. */
  executions(): ExecutionSummary[];
  /** Whether alerts are being posted to Slack or PagerDuty, which goes on after their run has ended. */
  isPosting(): boolean;
  /** The function of each invocation that is under way. */
  busyFunctions(): string[];
  /** Answers as `endpoint` would, without a socket. */
  request(request: WireRequest): Promise<WireReply>;
  /**
   * Deploys again. Running executions keep their definition and call the new code. With `only`, the deployment stops
   * after that part and removes nothing; deploying again without it does the rest.
   */
  deploy(assemblyDir: string, options?: { only?: DeploymentPart }): Promise<void>;
  /**
   * The names of the removed machines that are still DELETING, because an execution has not reached its next
   * transition. CloudFormation's deployment lasts until there are none.
   */
  deletingMachines(): string[];
  /** Puts an event on the bus, as a service that the engine does not run would. */
  putEvent(event: BusEvent): void;
  /** Fails a running execution as a fault of AWS would: no Catch runs. */
  failExecution(executionArn: string): void;
  /** Stops at once. With a `stateDir`, running executions come back as failed, as they do after a kill. */
  close(): Promise<void>;
}
