import * as z from 'zod';
import { type SensorOptions, sensorShape } from '../../model/dag/sensors.js';
import type { ErrorInfo } from '../../model/errors.js';
import type { Effects } from '../../model/job/answers.js';
import { type AttemptCall, type Connector, defineConnector, type Job, type JobStatus } from '../connector.js';
import { checkEndsWithItsQuery } from './judged-query.js';
import type { StatementRules } from './statements.js';
import { type Expectation, type Rows, type Verdict, verdictOn, type Wording } from './verdict.js';

// A check and a sensor for any SQL vendor. Both run their SQL through the vendor's own connector, and then judge the
// last statement's rows.

type Succeeded = Extract<JobStatus, { state: 'succeeded' }>;

export interface SqlVendor<Options extends { sql: string }, Request, Credentials> extends Wording {
  /** The connector that runs SQL. */
  connector: Connector<Options, Request, Credentials>;
  /** That connector's options, with more. */
  optionsWith<More extends z.ZodRawShape>(
    more: More,
  ): z.ZodType<Options & z.output<z.ZodObject<More>>, Options & z.output<z.ZodObject<More>>>;
  statementRules: StatementRules;
  /** The last statement's rows; or, if the vendor no longer has them, why the attempt fails. */
  readRows(
    job: Job<Request>,
    status: Succeeded,
    call: AttemptCall<Credentials>,
  ): Promise<Rows | ({ error: ErrorInfo } & Effects)>;
}

export interface CheckOptions {
  /** `no_rows`: the query finds nothing. `all_true`: it gives at least one row, and every cell of every row is true. */
  expect: Expectation;
}

/** A connector whose job fails as `CheckFailed` unless the rows are as `expect` says. */
export function checkConnector<Options extends { sql: string }, Request, Credentials>(
  name: string,
  vendor: SqlVendor<Options, Request, Credentials>,
) {
  const { connector, statementRules } = vendor;
  const { sqlFields, sqlDialect, references, credentials, lagSeconds, cancelSeconds, check, find, resume } = connector;
  type CheckRequest = { batch: Request; expect: Expectation };
  const sqlJob = (job: Job<CheckRequest>) => ({ ...job, request: job.request.batch });
  return defineConnector<Options & CheckOptions, CheckRequest, Credentials>({
    ...{ name, sqlFields, sqlDialect, references, credentials, lagSeconds, cancelSeconds, check },
    vendor: connector.vendor ?? connector.name,
    sampleOutput: { ...connector.sampleOutput, rows: [], rowCount: 0 },
    options: vendor
      .optionsWith({ expect: z.enum(['no_rows', 'all_true']) })
      .superRefine(({ sql }, context) => checkEndsWithItsQuery(statementRules, sql, context)),
    async prepare(options, call) {
      const prepared = await connector.prepare(options, call);
      return { ...prepared, request: { batch: prepared.request, expect: options.expect } };
    },
    submit: ({ batch }, call) => connector.submit(batch, call),
    find: find && (({ batch }, call) => find(batch, call)),
    resume: resume && ((job, call) => resume(sqlJob(job), call)),
    cancel: (job, call) => connector.cancel(sqlJob(job), call),
    status: (job, call) =>
      judgedStatus(vendor, sqlJob(job), job.request.expect, call, ({ why }) => ({ verdict: 'final', message: why })),
  });
}

/** The vendor's own timeout must come after Relatch's cancel, so that a sensor's last check ends as `ifTimedOut` says. */
const CANCEL_FIRST_SECONDS = 60;

/** A connector whose job is one check of a sensor, which goes on until the answer is all true. */
export function sensorConnector<Options extends { sql: string }, Request, Credentials>(
  name: string,
  vendor: SqlVendor<Options, Request, Credentials>,
) {
  const { connector, statementRules } = vendor;
  return defineConnector<Options & SensorOptions, Request, Credentials>({
    ...connector,
    name,
    vendor: connector.vendor ?? connector.name,
    options: vendor
      .optionsWith(sensorShape)
      .superRefine(({ sql }, context) => checkEndsWithItsQuery(statementRules, sql, context)),
    prepare: (options, call) =>
      connector.prepare(options, { ...call, timeoutSeconds: call.timeoutSeconds + CANCEL_FIRST_SECONDS }),
    status: (job, call) =>
      judgedStatus(vendor, job, 'all_true', call, ({ is, why }) =>
        is === 'unmet'
          ? { verdict: 'not_yet', message: `An answer that is all true. ${why}` }
          : { verdict: 'final', message: why },
      ),
  });
}

async function judgedStatus<Options extends { sql: string }, Request, Credentials>(
  vendor: SqlVendor<Options, Request, Credentials>,
  job: Job<Request>,
  expect: Expectation,
  call: AttemptCall<Credentials>,
  ifNotMet: (verdict: Exclude<Verdict, { is: 'met' }>) => { verdict: 'final' | 'not_yet'; message: string },
): Promise<JobStatus> {
  const status = await vendor.connector.status(job, call);
  if (status.state !== 'succeeded') return status;
  const rows = await vendor.readRows(job, status, call);
  if ('error' in rows) return { ...status, state: 'failed', ...rows };
  const judged = verdictOn(expect, rows, vendor);
  if (judged.is === 'met') return status;
  const { verdict, message } = ifNotMet(judged);
  return { ...status, state: 'failed', verdict, error: { name: 'CheckFailed', message } };
}
