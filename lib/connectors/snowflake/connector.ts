import { hasTemplate } from '../../model/template/syntax.js';
import { type AttemptCall, defineConnector, type JobRef } from '../connector.js';
import { ConnectorError } from '../connector-error.js';
import { checkEach } from '../kit/check.js';
import { answerSchema, describeAnswer, noAnswer, statements } from './api.js';
import { unrepeatableAfterAll } from './committed.js';
import { credentialsSchema, type SnowflakeCredentials } from './credentials.js';
import { snowflakeDialect } from './dialect/places.js';
import { NOT_FOUND, RESULT_EXPIRED } from './handle.js';
import { findBatches, LAG_SECONDS, searchHistory } from './history.js';
import { optionsSchema, type SnowflakeSqlOptions } from './options.js';
import { buildRequest, type StatementRequest, sessionContext } from './request.js';
import { batchStatus } from './status.js';

export type { SnowflakeBinding, SnowflakeSqlOptions } from './options.js';

/** Runs a batch of SQL through Snowflake's SQL API. The job is the batch's statement handle. */
export const snowflakeConnector = defineConnector<SnowflakeSqlOptions, StatementRequest, SnowflakeCredentials>({
  name: 'snowflake',
  sampleOutput: { queryIds: [], statements: [], rows: [{}], rowCount: 1, truncated: false },
  options: optionsSchema,
  credentials: credentialsSchema,
  sqlFields: ['sql'],
  sqlDialect: snowflakeDialect,
  lagSeconds: LAG_SECONDS,

  async prepare(options, call) {
    return { kind: 'ready', request: buildRequest(options, call.credentials.context, call) };
  },

  async submit(request, call) {
    const query = { requestId: call.key, async: true, retry: call.resend || undefined };
    const { repeatable, ...json } = request;
    const reply = await statements({ method: 'POST', query, json }, call);
    const answer = reply.match(answerSchema);
    if (!answer) throw noAnswer(reply);
    if (reply.status === 422 && answer.code === NOT_FOUND) {
      return { kind: 'lost', message: describeAnswer(answer), unrepeatable: unrepeatableAfterAll(request) };
    }
    // A statement that has already failed (422) or timed out (408) is a job too, and `status` reports its error.
    if (answer.statementHandle && [200, 202, 408, 422].includes(reply.status)) {
      return { kind: 'started', job: jobRef(answer.statementHandle, call.credentials) };
    }
    if (answer.code === RESULT_EXPIRED) {
      throw new ConnectorError(
        'SnowflakeResultExpired',
        `An earlier send of this batch ran: ${describeAnswer(answer)}`,
      );
    }
    if (reply.status !== 400 && reply.status !== 422) throw noAnswer(reply);
    return { kind: 'rejected', error: { name: 'SnowflakeRequestRejected', message: describeAnswer(answer) } };
  },

  status: batchStatus,

  async cancel(job, call) {
    const reply = await statements({ method: 'POST', path: `/${encodeURIComponent(job.id)}/cancel`, json: {} }, call);
    // A statement that has just ended can be "not found".
    if (!reply.match(answerSchema) || ![200, 202, 404, 422].includes(reply.status)) throw noAnswer(reply);
  },

  find: findJobs,

  async check(call, tasks) {
    const known = tasks.filter(({ role, warehouse, database }) => !hasTemplate([role, warehouse, database].join()));
    const contexts = (known.length > 0 ? known : [{}]).map((task) => sessionContext(task, call.credentials.context));
    const distinct = new Map(
      contexts.map((each) => [JSON.stringify([each.role, each.warehouse, each.database]), each]),
    );
    await checkEach(distinct.values(), (context) =>
      searchHistory({ column: 'query_tag', value: 'relatch:check' }, context, call.now(), call),
    );
  },
});

async function findJobs(request: StatementRequest, call: AttemptCall<SnowflakeCredentials>): Promise<JobRef[]> {
  const handles = await findBatches(request, call.since, call);
  return handles.map((handle) => jobRef(handle, call.credentials));
}

function jobRef(id: string, { account }: SnowflakeCredentials): JobRef {
  const url = account.snowsight && `${account.snowsight}/#/compute/history/queries/${id}/detail`;
  return { id, ...(url && { url }), output: { queryIds: [id] } };
}
