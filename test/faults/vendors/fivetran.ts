import { fivetranSync } from '../../../lib/index.js';
import { FivetranStandIn } from '../../../lib/testing/fivetran/stand-in.js';

const connectionOf = ({ connection = 0, account = 0 }) => `calm_river_${account}${connection}`;

export const fivetran = {
  name: 'fivetran',
  tasks: {
    fivetran: {
      make: ({ connection, ...options }, _tag, account) =>
        fivetranSync({ connectionId: connectionOf({ connection, account }), ...options }),
      random: ({ pick }) => ({ connection: pick([0, 0, 1]) }),
      weight: 2,
    },
  },
  start: (options) => FivetranStandIn.start(options),
  behaviour: ({ pick }) => ({
    history: pick([true, false]),
    startLagSeconds: pick([0, 20]),
    idleTriggerStatus: pick([200, 409]),
  }),
  isRequestOf: (request, task) => request.connectionId === connectionOf(task),
  cannotCancel: true,
  coveredAt(job, { behaviour, jobs }) {
    const covers = ({ request, state, endedAt }) =>
      request.connectionId === job.request.connectionId && state === 'succeeded' && endedAt >= job.endedAt;
    return behaviour.history ? undefined : jobs.find(covers)?.endedAt;
  },
};
