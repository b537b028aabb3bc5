import { runnerEnded } from './code/event.js';
import type { Connector } from './connector.js';
import { ecsEnded } from './ecs/event.js';
import type { EndEvent } from './end-event.js';
import { glueEnded } from './glue/event.js';
import { executionEnded } from './step-function/event.js';

/**
 * The built-in connectors, by the name that is stored with their jobs. Each is loaded on first use: a poll needs one
 * vendor, and their schemas are slow to build.
 *
 * In a vendor's folder, `connector.ts` is what the job function runs. `task.ts` is what a dag imports: it may use the
 * CDK, and no handler imports it. Its tasks carry the connector's grants and SQL dialect to synthesis.
 */
export const REGISTRY = new Map<string, () => Promise<Connector>>([
  ['airbyte', async () => (await import('./airbyte/connector.js')).airbyteConnector],
  ['snowflake', async () => (await import('./snowflake/connector.js')).snowflakeConnector],
  ['snowflake-check', async () => (await import('./snowflake/checks.js')).snowflakeCheckConnector],
  ['wait-for-sql', async () => (await import('./snowflake/checks.js')).waitForSqlConnector],
  ['postgres-sql', async () => (await import('./postgres/connector.js')).postgresConnector],
  ['postgres-check', async () => (await import('./postgres/checks.js')).postgresCheckConnector],
  ['postgres-sensor', async () => (await import('./postgres/checks.js')).postgresSensorConnector],
  ['databricks-run-now', async () => (await import('./databricks/connector.js')).databricksRunNowConnector],
  ['databricks-submit-run', async () => (await import('./databricks/connector.js')).databricksSubmitRunConnector],
  ['dbt-cloud', async () => (await import('./dbt/connector.js')).dbtCloudConnector],
  ['fivetran', async () => (await import('./fivetran/connector.js')).fivetranConnector],
  ['step-function', async () => (await import('./step-function/connector.js')).stepFunctionConnector],
  ['run-code', async () => (await import('./code/connector.js')).runCodeConnector],
  ['lambda-invoke', async () => (await import('./code/connector.js')).lambdaInvokeConnector],
  ['run-python', async () => (await import('./programs/connectors.js')).runPythonConnector],
  ['run-python-lambda', async () => (await import('./programs/connectors.js')).runPythonOnLambdaConnector],
  ['run-shell', async () => (await import('./programs/connectors.js')).runShellConnector],
  ['dbt-core', async () => (await import('./programs/connectors.js')).dbtCoreConnector],
  ['run-container', async () => (await import('./programs/connectors.js')).runContainerConnector],
  ['slack-message', async () => (await import('./slack/connector.js')).slackMessageConnector],
  ['ecs', async () => (await import('./ecs/connector.js')).ecsConnector],
  ['glue', async () => (await import('./glue/connector.js')).glueConnector],
]);

/**
 * The names that no connector of a user's may have. Add none: users may have given any other name to a connector of
 * their own, which then takes the built-in's place.
 */
export const RESERVED_NAMES = ['airbyte', 'snowflake', 'databricks-run-now', 'databricks-submit-run', 'step-function'];

/** The events that wake AWS tasks. A vendor's tasks are woken by its connector's `webhook`. */
export const END_EVENTS: readonly EndEvent[] = [executionEnded, runnerEnded, ecsEnded, glueEnded];
