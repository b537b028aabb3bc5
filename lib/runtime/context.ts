import type { Dag, DeploymentSettings } from '../model/dag/manifest.js';
import type { Destination, TopicAlert } from '../model/format/alerts.js';
import type { WaitQueue } from '../model/format/waiting.js';
import type { Described } from '../model/run/restarts.js';
import type { Table } from '../store/table.js';

/** Each is a custom metric with a monthly price, so there are few, and none has a dimension. */
export type Metric = 'Reconnects' | 'Resubmits' | 'UnknownOutcomes' | 'RunsSucceeded' | 'RunsFailed';

export interface Reporter {
  info(message: string, fields: object): void;
  warn(message: string, fields: object): void;
  count(metric: Metric): void;
}

/** The dags as this function was deployed with them. During a deployment another function may have other ones. */
export interface Deployed extends DeploymentSettings {
  dag(id: string): Dag | undefined;
  /** Throws `UnknownDag`. */
  requireDag(id: string): Dag;
  dagIds(): string[];
  /** Reads every dag, so it is not for a task's steps. */
  dags(): Dag[];
}

export interface Context {
  table: Table;
  deployment: Deployed;
  report: Reporter;
  /** Under `--stand-ins`, no secret is read, and no vendor or AWS account is called. */
  standIns?: boolean;
  /** How a command that reaches this Relatch begins, such as `relatch --name prod` or `relatch --local`. */
  program: string;
  /** The hosted page's address, if there is one. */
  pageUrl?: string;
  now(): number;
  random(): number;
  uuid(): string;
}

/** For whoever changes tasks. */
export interface WakingContext extends Context {
  /** Has the tasks in these queues take a step. It never fails, since a lost wake only costs time. */
  wake(queues: readonly WaitQueue[]): Promise<void>;
}

export interface Executions {
  arnOf(machine: string, name: string): string;
  /** `closed` means that the name was used by an execution that has ended. Starting a running one again does nothing. */
  start(arn: string, input: object): Promise<'running' | 'closed'>;
  describe(arn: string): Promise<Described | undefined>;
  /** For an execution that has ended: whether its machine has been deleted, or is being. */
  hasLostMachine(arn: string): Promise<boolean>;
  /** The ARNs of up to a thousand of a machine's running executions. The list lags. */
  running(machine: string): Promise<string[]>;
  stop(arn: string, cause: string, error?: string): Promise<void>;
  /** Ends a park. False if the token is spent: that park has timed out or been woken, or its execution has ended. */
  resume(token: string): Promise<boolean>;
}

export interface ControlContext extends WakingContext {
  executions: Executions;
  publish(alert: TopicAlert): Promise<void>;
  /** Has another invocation post what is due there, so that a slow destination holds up nothing. */
  askToDeliver(to: Destination): Promise<void>;
}
