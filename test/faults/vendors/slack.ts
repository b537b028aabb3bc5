import { slackMessage } from '../../../lib/index.js';
import { SlackStandIn } from '../../../lib/testing/index.js';

/** To the judge, a message in the channel is a job that succeeded at once. */
export const slack = {
  name: 'slack',
  tasks: { slack: { make: (options, tag) => slackMessage({ text: tag, ...options }), weight: 0 } },
  start: ({ now }) => SlackStandIn.start({ now }),
  jobs: ({ messages }) =>
    messages.map((message) => ({ plan: message, request: message, state: 'succeeded', endedAt: message.at })),
};
