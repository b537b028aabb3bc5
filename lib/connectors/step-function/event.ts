import type { EndEvent } from '../end-event.js';

export const executionEnded: EndEvent = {
  id: 'UserExecutionEnded',
  connectors: ['step-function'],
  source: 'aws.states',
  detailType: 'Step Functions Execution Status Change',
  detail: ({ ownMachines }) => ({
    status: ['SUCCEEDED', 'FAILED', 'TIMED_OUT', 'ABORTED'],
    stateMachineArn: [{ 'anything-but': { prefix: ownMachines } }],
  }),
  jobIn: ({ executionArn }) => executionArn,
};
