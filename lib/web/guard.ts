import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

/** A request that is turned away before it reaches the client. */
export class HttpRefusal extends Error {
  constructor(
    readonly status: number,
    override readonly name: string,
    message: string,
  ) {
    super(message);
  }
}

/** Sent with every reply. The address holds the token, so no Referer may leave the page. */
const SAFETY_HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

export function headersFor(type: string): Record<string, string> {
  return { ...SAFETY_HEADERS, 'content-type': `${type}; charset=utf-8` };
}

export function isToken(given: string | null, token: string): boolean {
  const [a, b] = [Buffer.from(given?.trim() ?? ''), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/** Any port, so that the page works through a forwarded one. */
const LOOPBACK = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

/**
 * The server acts with the user's AWS rights. Another site can reach loopback, but it cannot hide its Origin, and after
 * DNS rebinding it still sends its own Host. The token keeps out the machine's other users too.
 */
export function checkCaller({ host = '', origin }: IncomingHttpHeaders, given: string | null, token: string): void {
  if (!LOOPBACK.test(host)) {
    throw new HttpRefusal(403, 'WrongHost', 'This page is served only as 127.0.0.1 or localhost.');
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new HttpRefusal(403, 'WrongOrigin', 'Other web pages may not call Relatch.');
  }
  if (!isToken(given, token)) {
    throw new HttpRefusal(
      403,
      'WrongToken',
      'Open the whole address that "relatch ui" or "relatch dev" printed. Its token changes with each start.',
    );
  }
}
