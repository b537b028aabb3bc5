import * as z from 'zod';
import { jsonObject, jsonValue } from './common.js';
import { graphSchema } from './run-record.js';

// What the client asks of the deployed functions, which it finds by these names.

export type FunctionRole = 'control' | 'events' | 'job' | 'recovery' | 'code' | 'postgres' | 'read' | 'webhook' | 'web';

/** What a caller needs: the construct's `grantRead`, or its `grantOperate`, which includes that. */
export type Right = 'read' | 'operate';

export function functionName(name: string, role: FunctionRole): string {
  return `${name}-${role}`;
}

export function dagMachineName(name: string, dag: string): string {
  return `${name}-dag-${dag}`;
}

/** Requests to the control function. The read function takes the same ones from readers, if they change nothing. */
export const clientRequests = [
  /** Answered with a `Deployment`. */
  z.object({ op: z.literal('describe') }),
  /** Runs an operation of lib/operations/table.ts. A refusal comes back as the function's error. */
  z.object({ op: z.literal('operate'), name: z.string(), input: z.unknown(), by: z.string().optional() }),
] as const;
export type ClientRequest = z.output<(typeof clientRequests)[number]>;

const paramRuleSchema = z.object({
  isRequired: z.boolean().optional(),
  choices: z.array(jsonValue).optional(),
  description: z.string().optional(),
});

export const deploymentSchema = z.object({
  name: z.string(),
  table: z.string(),
  /** A state machine's ARN is this followed by its name. */
  machineArnPrefix: z.string(),
  /** The function URL for webhooks, which is of no use without a vendor's token. */
  webhookUrl: z.string().optional(),
  /** The hosted page's address. */
  pageUrl: z.string().optional(),
  /** Each pool's size. */
  pools: z.record(z.string(), z.number()).default({}),
  /** Where alerts go, besides the topic. */
  destinations: z.array(z.object({ kind: z.string(), credentials: z.string() })).default([]),
  dags: z.array(
    z.object({
      id: z.string(),
      description: z.string().optional(),
      tags: z.array(z.string()).default([]),
      schedule: z.string().optional(),
      startOn: z
        .array(
          z.object({
            kind: z.enum(['s3', 'event']),
            bucket: z.string().optional(),
            prefix: z.string().optional(),
            suffix: z.string().optional(),
          }),
        )
        .optional(),
      timeZone: z.string(),
      params: jsonObject,
      paramRules: z.record(z.string(), paramRuleSchema).optional(),
      maxActiveRuns: z.number(),
      catchup: z.boolean(),
      startDate: z.number().optional(),
      endDate: z.number().optional(),
      lateAfterSeconds: z.number().optional(),
      timeoutSeconds: z.number().optional(),
      /** Whether the dag is paused while it has no stored state. */
      startPaused: z.boolean().optional(),
      /** Without their options, which would not fit one reply. */
      tasks: z.array(
        z.object({
          ...graphSchema.element.shape,
          connector: z.string(),
          settings: z.object({ pool: z.string().optional() }).default({}),
        }),
      ),
    }),
  ),
});
export type Deployment = z.output<typeof deploymentSchema>;

/** A request to the job function, which has the vars and the connectors. It fills the tasks from number `from` on. */
export const renderRequest = z.object({
  op: z.literal('render'),
  dag: z.string(),
  runId: z.string(),
  logicalDate: z.string(),
  params: jsonObject,
  from: z.number(),
});
export type RenderRequest = z.output<typeof renderRequest>;

/** As many tasks as fit one reply. `next` is the `from` of the rest. */
export const renderedTasksSchema = z.object({
  tasks: z.record(
    z.string(),
    z.object({
      options: jsonObject,
      when: z.string().optional(),
      /** For a mapped task: its list as far as that is known without a run, else its template. */
      forEach: z.union([z.string(), z.object({ count: z.number() })]).optional(),
      /** The options of the first items of a known list. */
      items: z.array(jsonObject).optional(),
    }),
  ),
  next: z.number().optional(),
});
export type RenderedTasks = z.output<typeof renderedTasksSchema>;

/** The answer to a `checkRequest`. */
export const credentialChecksSchema = z.array(
  z.object({
    credentials: z.string(),
    connector: z.string(),
    /** Null if the credentials work. */
    error: z.object({ name: z.string(), message: z.string() }).nullable(),
    /** What a check that passed could not find out. */
    note: z.string().optional(),
  }),
);
export type CredentialChecks = z.output<typeof credentialChecksSchema>;
