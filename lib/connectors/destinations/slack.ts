import { clipped, type Notice } from '../../model/alerts/notice.js';
import { jsonBytes } from '../../model/json.js';
import { SECOND } from '../../model/time/time.js';
import { lasting } from '../connector-error.js';
import { type Reply, send } from '../kit/http.js';
import { pastedSecret, pastedUrl } from '../kit/pasted.js';
import type { Poster } from './poster.js';

const BLOCK_LENGTH = 3000;
/** Slack refuses a message whose blocks are too long together, and does not say how long that is. */
const MESSAGE_BYTES = 10_000;

/** Other hosts pass, because other chat servers take the same requests. */
function isWebhook({ hostname, pathname }: URL): boolean {
  if (!/(^|\.)slack\.com$/.test(hostname)) return true;
  return hostname === 'hooks.slack.com' && /^\/services(\/\w+){3}\/?$/.test(pathname);
}

const credentials = pastedSecret({
  url: pastedUrl.refine(isWebhook, 'give the whole address of an incoming webhook, https://hooks.slack.com/services/…'),
});

/** With these three escaped, no text can be a mention or a link. */
function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** Each line gets an equal share, so that one long traceback hides no other task. */
function detailsText(details: readonly string[]): string {
  const share = Math.floor(BLOCK_LENGTH / details.length) - 1;
  return details.map((line) => clipped(escaped(line), share).replace(/&\w*\.\.\.$/, '...')).join('\n');
}

function adviceText({ links, advice }: Notice): string {
  const lines = [`${advice.label}: \`${advice.command}\``];
  for (const { label, url } of links) {
    const link = `<${escaped(url).replaceAll('|', '%7C')}|${label}>`;
    if ([...lines, link].join('\n').length <= BLOCK_LENGTH) lines.splice(-1, 0, link);
  }
  return lines.join('\n');
}

/** A vendor's words go only into `plain_text`, in which Slack finds no markup and no address. */
function blocksOf(notice: Notice): object[] {
  const markup = (text: string) => ({ type: 'section', text: { type: 'mrkdwn', text, verbatim: true } });
  const plain = (text: string) => ({ type: 'section', text: { type: 'plain_text', text, emoji: false } });
  const details = notice.details.length > 0 ? [plain(detailsText(notice.details))] : [];
  return [markup(`*${notice.subject}*`), ...details, markup(adviceText(notice))];
}

function refusal(reply: Reply): Error {
  // Slack explains itself in one word. Any other text may be a gateway's, and quote the address.
  const word = /^[a-z_]{1,40}$/.exec(reply.text.trim())?.[0];
  if (!word || reply.status === 429 || reply.status >= 500) return reply.error(word);
  const fix = 'If the webhook or its channel is gone, put a new url in the Slack secret.';
  return lasting('RequestRefused', `Slack refused the message: ${reply.status} ${word}. ${fix}`);
}

export const slackPoster: Poster<{ url: URL }> = {
  credentials,
  mainKey: 'url',
  pause: SECOND,
  async post([first, ...rest], call) {
    const blocks = blocksOf(first);
    let more = 0;
    for (const next of rest.map(blocksOf)) {
      if (jsonBytes([...blocks, ...next]) > MESSAGE_BYTES) break;
      blocks.push(...next);
      more++;
    }
    const text = more > 0 ? `${first.subject}, and ${more} more` : first.subject;
    const json = { text, blocks, unfurl_links: false, unfurl_media: false };
    const url = call.credentials.url.href;
    const reply = await send({ vendor: 'Slack', method: 'POST', url, isPathSecret: true, json }, call);
    if (!reply.ok || reply.text.trim() !== 'ok') throw refusal(reply);
    return 1 + more;
  },
};
