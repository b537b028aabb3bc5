import * as z from 'zod';
import { SECOND } from '../../model/time/time.js';
import type { Call } from '../connector.js';
import { lasting } from '../connector-error.js';
import { type Reply, send } from '../kit/http.js';
import { pastedSecret, pastedUrl } from '../kit/pasted.js';
import { blockMessage, textMessage } from './chat-messages.js';
import { CONTENT_REFUSALS, type Poster } from './poster.js';

/** The path tells Slack from other chat servers, also behind a proxy. */
const SLACK_PATH = /\/services(\/\w+){3}\/?$/;

/** Other hosts pass, because other chat servers take the same requests. */
function isWebhook({ hostname, pathname }: URL): boolean {
  if (!/(^|\.)slack\.com$/.test(hostname)) return true;
  return hostname === 'hooks.slack.com' && pathname.startsWith('/services/') && SLACK_PATH.test(pathname);
}

export const slackCredentials = pastedSecret({
  url: pastedUrl.refine(isWebhook, 'give the whole address of an incoming webhook, https://hooks.slack.com/services/…'),
});

const deniedSchema = z.union([z.object({ ok: z.literal(false) }), z.object({ success: z.literal(false) })]);

/** Slack says `ok`, and others nothing or JSON of their own. A web page is a sign-in form or a wrong address. */
function isAccepted(reply: Reply): boolean {
  return reply.ok && !reply.text.trimStart().startsWith('<') && !reply.match(deniedSchema);
}

function refusal(reply: Reply): Error {
  // Slack explains itself in one word. Any other text may be a gateway's, and quote the address.
  const word = /^[a-z_]{1,40}$/.exec(reply.text.trim())?.[0];
  if (!word || reply.status === 429 || reply.status >= 500) return reply.error(word);
  const fix = 'If the webhook or its channel is gone, put a new url in the Slack secret.';
  return lasting('RequestRefused', `Slack refused the message: ${reply.status} ${word}. ${fix}`);
}

export const slackPoster: Poster<{ url: URL }> = {
  credentials: slackCredentials,
  mainKey: 'url',
  pause: SECOND,
  async post(notices, call) {
    const { json, count } = isSlack(call.credentials.url) ? blockMessage(notices) : textMessage(notices);
    const refused = await postToWebhook(json, call);
    return refused ? { refusal: refused } : { count };
  },
};

export function isSlack({ pathname }: URL): boolean {
  return SLACK_PATH.test(pathname);
}

/** Gives the refusal, if the message's content may have caused it. Any other failure is thrown. */
export async function postToWebhook(json: object, call: Call<{ url: URL }>): Promise<Error | undefined> {
  const { href: url } = call.credentials.url;
  const reply = await send({ vendor: 'Slack', method: 'POST', url, isPathSecret: true, json }, call);
  if (isAccepted(reply)) return undefined;
  if (reply.ok ? reply.match(deniedSchema) : CONTENT_REFUSALS.includes(reply.status)) return refusal(reply);
  throw refusal(reply);
}
