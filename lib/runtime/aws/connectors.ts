import type { Connector } from '../../connectors/connector.js';

const databricks = () => import('../../connectors/databricks/connector.js');

/** `BUILT_IN` by name, each loaded on first use: a poll needs one vendor, and their schemas are slow to build. */
export const BUILT_IN_LOADERS = new Map<string, () => Promise<Connector>>([
  ['airbyte', async () => (await import('../../connectors/airbyte/connector.js')).airbyteConnector],
  ['snowflake', async () => (await import('../../connectors/snowflake/connector.js')).snowflakeConnector],
  ['databricks-run-now', async () => (await databricks()).databricksRunNowConnector],
  ['databricks-submit-run', async () => (await databricks()).databricksSubmitRunConnector],
  ['step-function', async () => (await import('../../connectors/step-function/connector.js')).stepFunctionConnector],
]);
