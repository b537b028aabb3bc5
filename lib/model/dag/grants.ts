/** An IAM statement that allows something. */
export interface Grant {
  actions: readonly string[];
  resources: readonly string[];
  conditions?: Record<string, Record<string, string | string[]>>;
  /**
   * How many characters an ARN of this grant can come to when only a deployment knows it. IAM limits a policy's size.
   * @default 256
   */
  longestArn?: number;
  /**
   * Who gets it: the function that calls connectors, the one that runs the user's code, or those that read logs.
   * @default 'connector'
   */
  to?: 'connector' | 'code' | 'logs';
}

/** A value in a task's options that only a deployment knows. The options name it as `{{ vars.NAME }}`. */
export interface DeployedValue {
  /** A CDK token. */
  value: string;
  /** What takes its place where nothing is deployed and a stand-in answers. */
  sample: string;
}

/** One task's deployed values, by name. A function, so it is left out when the dag is deployed as JSON. */
export type TaskValues = () => Record<string, DeployedValue>;

/** What is known when the stack is synthesized. A value that only a deployment knows is a CDK token. */
export interface GrantScope {
  /** The construct's `name`. */
  name: string;
  partition: string;
  region: string;
  account: string;
  /** Fills in `{{ vars.NAME }}` in the text of the named option, and refuses any other template. */
  fillVars(option: string, text: string): string;
}

/** The AWS rights that one task needs. A function, so it is left out when the dag is deployed as JSON. */
export type TaskGrants = (scope: GrantScope) => readonly Grant[];

/** What Relatch must deploy for a task's code to run in. Tasks whose homes have the same `id` share one. */
export interface Home {
  id: string;
  /** The launcher on Fargate or on Lambda, or the user's image alone on Fargate. */
  kind: 'fargate' | 'lambda' | 'container';
  /** Paths from the app's working directory. */
  project?: string;
  entry?: string;
  /** A file that the project must have. */
  needs?: string;
  /** It may hold CDK tokens. */
  image?: string;
  /** A CDK role. */
  role?: object;
  secrets: Record<string, string>;
  memoryGb?: number;
}

/** The job function's variable that lists the secrets in which the deployed values are. */
export const VALUES_VARIABLE = 'RELATCH_VALUES';
/** The metadata of such a secret from which the embedded engine takes their samples. */
export const SAMPLES_MARK = 'relatch:samples';

/** On a rule: the name of its bucket where nothing is deployed. */
export const SAMPLE_BUCKET_MARK = 'relatch:sample-bucket';
