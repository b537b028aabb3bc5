import * as z from 'zod';
import { jsonObject } from './common.js';

// What a launcher is asked to do. A launcher runs one attempt of the user's code as a child process. The one in
// launcher/ is for Python, shell, dbt and local containers, and lambdas/launcher.ts is for `runCode`.

const attemptOf = z.object({
  dag: z.string(),
  task: z.string(),
  runId: z.string().optional(),
  logicalDate: z.string(),
  attempt: z.number(),
});

const common = {
  key: z.string(),
  for: attemptOf,
  input: z.json().optional(),
  /** In place of an `input` that is too large for a record. */
  inputParts: z.number().optional(),
  /** Each variable's secret, as `NAME` or `NAME.field`. */
  secrets: z.record(z.string(), z.string()).optional(),
  /** Only in an invocation, never in a stored request. See lib/store/code-secrets.ts. */
  share: z.string().optional(),
};

export const entryRunSchema = z.object({ op: z.literal('run'), ...common, entry: z.string() });
export type EntryRun = z.output<typeof entryRunSchema>;

export const launchSchema = z.object({
  ...common,
  kind: z.enum(['python', 'shell', 'dbt', 'container']),
  timeoutSeconds: z.number(),
  environment: z.record(z.string(), z.string()),
  /** What the project's folder is called, which matters if it is a Python package. */
  projectName: z.string(),
  /** From the project's folder. */
  entry: z.string().optional(),
  function: z.string().optional(),
  context: jsonObject.optional(),
  /** A shell's script, or a container's words. */
  command: z.union([z.string(), z.array(z.string())]).optional(),
  args: z.array(z.string()).optional(),
  image: z.string().optional(),
});
export type Launch = z.output<typeof launchSchema>;

/** The files through which the embedded engine and a launcher talk, in the attempt's folder. */
export const LAUNCH_FILES = {
  launch: 'launch.json',
  /** Whoever creates it first has the attempt: the launcher, which writes its process id, or an engine that gives up. */
  pid: 'pid',
  stop: 'stop',
  /** Each line is a time in epoch milliseconds, a space and a text. */
  log: 'log',
  end: 'end.json',
  work: 'work',
} as const;

/** The job function's variables. The network is subnets, security groups and, if they are public, a third word. */
export const [CLUSTER_VARIABLE, NETWORK_VARIABLE] = ['RELATCH_CLUSTER', 'RELATCH_NETWORK'] as const;

/** The variables of a Fargate task's container. The first three are its definition's. */
export const CONTAINER_VARIABLES = {
  /** The S3 keys of two assets. */
  launcher: 'RELATCH_LAUNCHER',
  project: 'RELATCH_PROJECT',
  /** As JSON: each variable's secret. */
  secrets: 'RELATCH_SECRETS',
  key: 'RELATCH_KEY',
  /** The dag, the run and the task, with spaces between them. */
  task: 'RELATCH_TASK',
} as const;
export const CONTAINER = 'code';

/** The task definition's family or the Lambda function in which a task runs. `cluster` is also the runner's name. */
export function homeName(cluster: string, home: string): string {
  return `${cluster}-${home}`;
}
