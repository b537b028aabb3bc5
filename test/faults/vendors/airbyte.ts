import { airbyteSync } from '../../../lib/index.js';
import { AirbyteStandIn } from '../../../lib/testing/airbyte/stand-in.js';

const connectionOf = ({ connection = 0, account = 0 }) => `7c1d6c2e-5b1a-4f0e-9d55-2f6f0c1b9a${account}${connection}`;

export const airbyte = {
  name: 'airbyte',
  tasks: {
    airbyte: {
      make: ({ connection, ...options }, _tag, account) =>
        airbyteSync({ connectionId: connectionOf({ connection, account }), ...options }),
      random: ({ pick }) => ({ connection: pick([0, 0, 1]) }),
      weight: 3,
    },
  },
  start: (options) => AirbyteStandIn.start(options),
  behaviour: ({ pick }) => ({ tokenSeconds: pick([60, 900]) }),
  isRequestOf: (request, task) => request.connectionId === connectionOf(task),
  forgets: true,
};
