import { declareVendor } from '../../model/dag/defaults.js';
import type { TaskFactory } from '../connector.js';
import { type SlackMessageOptions, slackMessageConnector } from './connector.js';

export type { SlackMessageOptions };

/** Posts a message to the channel of the incoming webhook in the secret `slack`, at most once for each attempt. */
export const slackMessage: TaskFactory<SlackMessageOptions> = slackMessageConnector.task;

declare module '../../model/dag/defaults.js' {
  interface VendorOptions {
    slack: SlackMessageOptions;
  }
}
declareVendor('slack');
