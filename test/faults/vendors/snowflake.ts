import { snowflakeCheck, snowflakeSql, waitForSql } from '../../../lib/index.js';
import { SnowflakeStandIn } from '../../../lib/testing/snowflake/stand-in.js';

const question = (tag) => `SELECT is_ready('${tag}')`;

/** A plan with `badData` makes a query answer false. */
const withAnswer = (plan) => Object.assign(plan, { results: [{ columns: ['OK'], rows: [[String(!plan.badData)]] }] });

/** To the judge, a query that answered false is a job that failed, and `foundNothing`. */
function judged({ id, state, outcome, endedAt, request, plan }) {
  const foundNothing = state === 'succeeded' && request.statement.startsWith('SELECT') && plan.badData;
  return { id, state: foundNothing ? 'failed' : state, outcome, endedAt, request, plan, foundNothing };
}

export const snowflake = {
  name: 'snowflake',
  tasks: {
    snowflake: { make: (options, tag) => snowflakeSql({ sql: `CALL work('${tag}')`, ...options }), weight: 2 },
    check: { make: (options, tag) => snowflakeCheck({ sql: question(tag), expect: 'all_true', ...options }) },
    waitForSql: { make: (options, tag) => waitForSql({ sql: question(tag), ...options }), weight: 0 },
  },
  start: ({ plan, ...options }) =>
    SnowflakeStandIn.start({ auth: 'token', plan: () => withAnswer(plan()), ...options }),
  jobs: ({ jobs }) => jobs.map(judged),
  behaviour({ pick }) {
    const resend = pick(['join', 'runAgain']);
    return {
      auth: pick(['token', 'oauth']),
      resendWhileRunning: resend,
      resendAfterFailure: resend,
      historyLagSeconds: pick([0, 10]),
    };
  },
  forgets: true,
};
