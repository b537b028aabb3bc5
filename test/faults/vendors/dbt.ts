import { dbtCloudJob } from '../../../lib/index.js';
import { DbtCloudStandIn } from '../../../lib/testing/dbt/stand-in.js';

export const dbt = {
  name: 'dbt',
  tasks: {
    dbt: { make: (options, tag) => dbtCloudJob({ job: '123', steps: [`dbt build --vars 'tag: ${tag}'`], ...options }) },
  },
  start: (options) => DbtCloudStandIn.start(options),
  behaviour: ({ pick }) => ({
    listLagSeconds: pick([0, 30]),
    hidesTriggers: pick(['nowhere', 'in lists']),
    lateCancelStatus: pick([200, 400]),
  }),
  forgets: true,
};
