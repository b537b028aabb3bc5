import { clipped, type Notice } from '../../model/alerts/notice.js';
import { jsonBytes } from '../../model/json.js';

// Notices as the body of a post to an incoming webhook.

type Notices = readonly [Notice, ...Notice[]];

/** A body that holds the first `count` notices. */
export interface ChatMessage {
  json: object;
  count: number;
}

export const BLOCK_LENGTH = 3000;
/** Slack refuses a message whose blocks are too long together, and does not say how long that is. */
const MESSAGE_BYTES = 10_000;
/** Discord's limit, which is the least among the servers that take Slack's requests. */
const TEXT_LENGTH = 2000;

/** The first of the parts, and as many of the next as fit with it. */
function fitting<Part>(parts: Part[], fits: (some: Part[]) => boolean): Part[] {
  const tooMany = parts.findIndex((_, index) => index > 0 && !fits(parts.slice(0, index + 1)));
  return tooMany < 0 ? parts : parts.slice(0, tooMany);
}

/** With these three escaped, no text can be a mention or a link. */
export function escaped(text: string): string {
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

export function blockMessage(notices: Notices): ChatMessage {
  const parts = fitting(notices.map(blocksOf), (some) => jsonBytes(some.flat()) <= MESSAGE_BYTES);
  const text = notices[0].subject + (parts.length > 1 ? `, and ${parts.length - 1} more` : '');
  return { json: { text, blocks: parts.flat(), unfurl_links: false, unfurl_media: false }, count: parts.length };
}

/** For a code block, which the text must not end. Some servers find mentions there too, unless a zero-width space splits them. */
function inert(text: string): string {
  return text.replaceAll('`', "'").replaceAll(/[@<]/g, '$&\u200b');
}

function markdownOf({ subject, details, links, advice }: Notice): string {
  const addresses = links.map(({ label, url }) => `${label}: ${url}`).filter((line) => line.length <= TEXT_LENGTH / 4);
  const shown = fitting(addresses, (some) => some.join('\n').length <= TEXT_LENGTH / 4);
  const tail = [...shown, `${advice.label}: \`${advice.command}\``];
  if (details.length === 0) return [subject, ...tail].join('\n');
  const around = (lines: string[]) => [subject, '```', ...lines, '```', ...tail].join('\n');
  const share = Math.floor((TEXT_LENGTH - around([]).length) / details.length) - 1;
  return around(details.map((line) => clipped(inert(line), share)));
}

/** For Mattermost, Rocket.Chat, Discord and the like, which show only `text`. */
export function textMessage(notices: Notices): ChatMessage {
  const parts = fitting(notices.map(markdownOf), (some) => some.join('\n\n').length <= TEXT_LENGTH);
  return { json: { text: parts.join('\n\n') }, count: parts.length };
}
