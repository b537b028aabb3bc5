import { glueJob } from '../../../lib/index.js';
import { GlueStandIn } from '../../../lib/testing/glue/stand-in.js';
import { awsService } from './aws-service.js';

export const glue = {
  ...awsService('glue'),
  name: 'glue',
  tasks: { glue: { make: (options, tag) => glueJob({ name: 'clean', arguments: { tag }, ...options }) } },
  start: (options) => GlueStandIn.start({ maxConcurrentRuns: Infinity, ...options }),
  behaviour: ({ pick }) => ({ lagSeconds: pick([0, 10]) }),
  forgets: true,
};
