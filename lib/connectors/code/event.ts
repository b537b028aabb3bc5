import type { EndEvent } from '../end-event.js';

/** Lambda sends this to the runner's destination. The runner succeeds once it has stored how the code ended, well or not. */
export const runnerEnded: EndEvent = {
  id: 'CodeEnded',
  connectors: ['run-code', 'lambda-invoke', 'run-python-lambda'],
  source: 'lambda',
  detailType: 'Lambda Function Invocation Result - Success',
  isOnCodeBus: true,
  jobIn: ({ requestPayload }) => Object(requestPayload).key,
};
