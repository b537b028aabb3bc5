import * as z from 'zod';

// What the job function hands to the Postgres function, which holds a connection open for as long as the SQL runs.

/** The job function's variable that names the Postgres function. */
export const FUNCTION_VARIABLE = 'RELATCH_POSTGRES';

/** Lambda's 15 minutes, less the time to connect and to be cancelled. */
export const LONGEST_SQL_SECONDS = 840;

export const CONNECTORS = { sql: 'postgres-sql', check: 'postgres-check', sensor: 'postgres-sensor' } as const;

const serverSchema = z.object({
  host: z.string(),
  port: z.number(),
  user: z.string(),
  password: z.string().optional(),
  database: z.string(),
  tls: z.enum(['verified', 'unverified', 'off']),
  ca: z.string().optional(),
  /** Settings for the session, as in `-c search_path=sales`. */
  options: z.string().optional(),
});
export type Server = z.output<typeof serverSchema>;

/** It holds the password, so the function needs no right to any secret. For that reason it has no destination or dead-letter queue. */
export const handoverSchema = z.discriminatedUnion('op', [
  z.object({ op: z.literal('check'), server: serverSchema }),
  z.object({
    op: z.literal('run'),
    server: serverSchema,
    key: z.guid(),
    tableId: z.string(),
    sql: z.string(),
    transaction: z.boolean(),
  }),
]);
export type Handover = z.output<typeof handoverSchema>;
export type SqlRun = Extract<Handover, { op: 'run' }>;
