import { snowflakeSql } from '../../../lib/index.js';
import { SnowflakeStandIn } from '../../../lib/testing/snowflake/stand-in.js';

export const snowflake = {
  name: 'snowflake',
  tasks: {
    snowflake: { make: (options, tag) => snowflakeSql({ sql: `CALL work('${tag}')`, ...options }), weight: 2 },
  },
  start: (options) => SnowflakeStandIn.start({ auth: 'token', ...options }),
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
