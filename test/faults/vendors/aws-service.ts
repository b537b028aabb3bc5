import { askStandIn } from '../../../lib/testing/vendor-calls.js';

/** What the vendors share that are AWS services with an `AwsStandIn`. */
export const awsService = (service) => ({
  serves: (call) => call.kind === 'account' && !call.isOwn && call.service === service,
  answer: askStandIn,
});
