import * as z from 'zod';
import { errorInfo } from '../../model/errors.js';
import { strictKeys } from '../../model/parsing.js';
import { defineConnector } from '../connector.js';
import { BLOCK_LENGTH, escaped } from '../destinations/chat-messages.js';
import { isSlack, postToWebhook, slackCredentials } from '../destinations/slack.js';

export interface SlackMessageOptions {
  /** In Slack's markup. What you write may mention and link; a template's value cannot. */
  text: string;
}

const options = strictKeys({
  text: z
    .string('give the message as text')
    .trim()
    .min(1, 'give the message as text')
    .max(BLOCK_LENGTH, `it is over Slack's limit of ${BLOCK_LENGTH} characters`),
});

/** Other chat servers take Slack's requests too. They find `@here` and `[label](address)` unless a zero-width space splits them. */
function escapeValue(text: string): string {
  return escaped(text).replaceAll(/(?<!\w)@(?=\w)|\](?=\()/g, '$&\u200b');
}

/** A webhook has no key and cannot be searched, so a post whose reply was lost is never sent again. */
export const slackMessageConnector = defineConnector<SlackMessageOptions, SlackMessageOptions, { url: URL }>({
  name: 'slack-message',
  vendor: 'slack',
  options,
  credentials: slackCredentials,
  escapeValue,
  prepare: async (request) => ({ kind: 'ready', request }),

  async submit({ text }, call) {
    if (call.resend)
      return { kind: 'lost', message: 'Slack did not answer the post, and cannot be asked whether it has it.' };
    // With `verbatim`, Slack makes no link of a bare address. Beside blocks, `text` is only for the notification.
    const blocks = [{ type: 'section', text: { type: 'mrkdwn', text, verbatim: true } }];
    const json = isSlack(call.credentials.url) ? { text, blocks, unfurl_links: false, unfurl_media: false } : { text };
    const refusal = await postToWebhook(json, call);
    return refusal ? { kind: 'rejected', error: errorInfo(refusal) } : { kind: 'started', job: { id: call.key } };
  },

  status: async () => ({ state: 'succeeded' }),
  cancel: async () => {},
});
