import type { Reply } from '../site.js';

// All that somebody sees who has not been let in.

const escaped = (text: string) => text.replaceAll(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const HEAD = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Relatch</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,"><link rel="stylesheet" href="/notice.css">`;

export function notice(status: number, message: string, link: { text: string; href: string }): Reply {
  const body = `${HEAD}<h1>Relatch</h1><p>${escaped(message)}</p><a href="${escaped(link.href)}">${link.text}</a>`;
  return { status, type: 'text/html', body };
}

/** A browser keeps the fragment to itself, so a script has to pass on which view was asked for. */
export const TO_SIGN_IN: Reply = {
  status: 401,
  type: 'text/html',
  body: `${HEAD}<script src="/to-sign-in.js"></script>`,
};

export const NOTICE_FILES: Record<string, Reply> = {
  '/to-sign-in.js': {
    status: 200,
    type: 'text/javascript',
    body: "location.replace('/sign-in?' + new URLSearchParams({ to: location.hash }));",
  },
  '/notice.css': {
    status: 200,
    type: 'text/css',
    body: 'body { max-width: 32rem; margin: 15vh auto; padding: 0 1rem; font: 16px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }',
  },
};
