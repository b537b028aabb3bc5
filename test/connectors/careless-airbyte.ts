import { airbyteConnector } from '../../lib/connectors/airbyte/connector.js';
import { defineConnector } from '../../lib/connectors/connector.js';

/** Wrong on purpose. */
export default defineConnector({
  ...airbyteConnector,
  name: 'careless-airbyte',
  find: (request, call) => airbyteConnector.find(request, call).catch(() => []),
});
