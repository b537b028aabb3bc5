import type { Connector } from '../../connectors/connector.js';

// A poll needs one vendor, and building a connector's schemas is much of a cold start. The bundler turns each
// `require` into a call that runs the module on first use; `import()` would do the same, but not synchronously.

const databricks = (): typeof import('../../connectors/databricks/connector.js') =>
  require('../../connectors/databricks/connector.js');

/** `BUILT_IN` by name, each loaded when it is first asked for. It works only in a bundle. */
export const BUILT_IN_LOADERS = new Map<string, () => Connector>([
  ['airbyte', () => require('../../connectors/airbyte/connector.js').airbyteConnector],
  ['snowflake', () => require('../../connectors/snowflake/connector.js').snowflakeConnector],
  ['databricks-run-now', () => databricks().databricksRunNowConnector],
  ['databricks-submit-run', () => databricks().databricksSubmitRunConnector],
  ['step-function', () => require('../../connectors/step-function/connector.js').stepFunctionConnector],
]);
