import { airbyteConnector } from './airbyte/connector.js';
import type { Connector } from './connector.js';
import { databricksRunNowConnector, databricksSubmitRunConnector } from './databricks/connector.js';
import { snowflakeConnector } from './snowflake/connector.js';
import { stepFunctionConnector } from './step-function/connector.js';

export const BUILT_IN: readonly Connector[] = [
  airbyteConnector,
  snowflakeConnector,
  databricksRunNowConnector,
  databricksSubmitRunConnector,
  stepFunctionConnector,
];
