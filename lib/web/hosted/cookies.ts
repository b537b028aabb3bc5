import { createHmac } from 'node:crypto';
import { jwtVerify, SignJWT } from 'jose';
import type * as z from 'zod';

/** With this prefix, a browser takes the cookie only from this very host, and over TLS. */
const PREFIX = '__Host-relatch-';
/** `Strict` would withhold the cookie on the way back from the provider, and from a link in an alert. */
const ATTRIBUTES = 'Path=/; Secure; HttpOnly; SameSite=Lax';

export const forgetCookie = (name: string) => `${PREFIX}${name}=; Max-Age=0; ${ATTRIBUTES}`;

/** Signed cookies. Each holds only under its own name, and while the page has the same issuer. */
export class Cookies {
  constructor(
    private readonly key: Buffer,
    private readonly issuer: string,
    private readonly received: readonly string[],
  ) {}

  /** Undefined if it is missing, expired or altered. */
  async read<Value>(name: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
    const start = `${PREFIX}${name}=`;
    const signed = this.received.find((cookie) => cookie.startsWith(start))?.slice(start.length) ?? '';
    const expected = { algorithms: ['HS256'], issuer: this.issuer, audience: name };
    const verified = await jwtVerify(signed, this.key, expected).catch(() => undefined);
    return schema.safeParse(verified?.payload).data;
  }

  /** The value of a `Set-Cookie` header. */
  async write(name: string, value: Record<string, unknown>, seconds: number): Promise<string> {
    const signed = await new SignJWT(value)
      .setProtectedHeader({ alg: 'HS256' })
      .setIssuer(this.issuer)
      .setAudience(name)
      .setExpirationTime(`${seconds}s`)
      .sign(this.key);
    return `${PREFIX}${name}=${signed}; Max-Age=${seconds}; ${ATTRIBUTES}`;
  }

  /** What a person's page sends with each call. It outlasts a cookie, so a tab works again after a sign-in in another. */
  tokenOf(sub: string): string {
    return createHmac('sha256', this.key).update(`token of ${sub}`).digest('hex');
  }
}
