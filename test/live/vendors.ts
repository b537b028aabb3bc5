import { airbyteConnector } from '../../lib/connectors/airbyte/connector.js';
import { databricksRunNowConnector } from '../../lib/connectors/databricks/connector.js';
import { dbtCloudConnector } from '../../lib/connectors/dbt/connector.js';
import { fivetranConnector } from '../../lib/connectors/fivetran/connector.js';
import { recordedEnd } from '../../lib/connectors/fivetran/history.js';
import { snowflakeConnector } from '../../lib/connectors/snowflake/connector.js';
import { AirbyteStandIn } from '../../lib/testing/airbyte/stand-in.js';
import { DatabricksStandIn } from '../../lib/testing/databricks/stand-in.js';
import { DbtCloudStandIn } from '../../lib/testing/dbt/stand-in.js';
import { FivetranStandIn } from '../../lib/testing/fivetran/stand-in.js';
import { SnowflakeStandIn } from '../../lib/testing/snowflake/stand-in.js';

const resendStartsNothing = async ({ attempt, id }) => (await attempt.resend()).job?.id === id;

/**
 * By the name of its secret, each vendor with:
 *
 * - `submitPath`: the path of the request that starts a job. With `namesNoJob`, the reply has no id.
 * - `StandIn` and `example`: its stand-in, and a task's options there.
 * - `assumptions`: those of its own. Each is given the first job once that has succeeded, as `{ attempt, id, status }`,
 *   and says whether it held, or nothing if it could not be tested.
 */
export const VENDORS = {
  airbyte: {
    connector: airbyteConnector,
    submitPath: /\/jobs$/,
    StandIn: AirbyteStandIn,
    example: { connectionId: '7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a10' },
    assumptions: { 'A sync says when it ended': ({ status }) => status.endedAt !== undefined },
  },
  snowflake: {
    connector: snowflakeConnector,
    submitPath: /\/statements\/?$/,
    StandIn: SnowflakeStandIn,
    example: { sql: 'CALL SYSTEM$WAIT(30)' },
    assumptions: { 'A resend does not repeat a batch that has succeeded': resendStartsNothing },
  },
  databricks: {
    connector: databricksRunNowConnector,
    submitPath: /\/run-now$/,
    StandIn: DatabricksStandIn,
    example: { job: '412' },
    assumptions: { 'A token still names its run once that is over': resendStartsNothing },
  },
  dbt: {
    connector: dbtCloudConnector,
    submitPath: /\/run\/$/,
    StandIn: DbtCloudStandIn,
    example: { job: '123' },
    assumptions: {
      'The results of each step can be read as soon as the run is over': ({ status }) => status.output !== undefined,
    },
  },
  fivetran: {
    connector: fivetranConnector,
    submitPath: /\/sync$/,
    namesNoJob: true,
    StandIn: FivetranStandIn,
    example: { connectionId: 'calm_river' },
    assumptions: {
      async 'The sync history, where there is one, has the same outcome'({ attempt }) {
        const recorded = await recordedEnd(attempt.call(), attempt.request, attempt.call().since);
        return recorded && recorded.state === 'succeeded';
      },
    },
  },
};
