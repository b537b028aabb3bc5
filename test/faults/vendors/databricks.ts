import { databricksRunNow, databricksSubmitRun } from '../../../lib/index.js';
import { DatabricksStandIn } from '../../../lib/testing/databricks/stand-in.js';

const tasks = [{ task_key: 'main', spark_python_task: { python_file: 'work.py' } }];

export const databricks = {
  name: 'databricks',
  tasks: {
    runNow: {
      make: (options, tag) => databricksRunNow({ job: '412', jobParameters: { tag }, ...options }),
      random: ({ chance }) => ({ repair: chance(0.6) }),
    },
    submitRun: {
      make: (options, tag) => databricksSubmitRun({ request: { run_name: tag, tasks }, ...options }),
      random: ({ chance }) => ({ repair: chance(0.3) }),
    },
  },
  start: (options) => DatabricksStandIn.start(options),
  behaviour: ({ pick }) => ({
    auth: pick(['token', 'client']),
    cancelSeconds: pick([0, 3]),
    repairLagSeconds: pick([0, 5]),
  }),
  forgets: true,
};
