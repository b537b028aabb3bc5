import * as z from 'zod';
import { strictKeys } from '../../model/parsing.js';

export function isLoopback(url: URL): boolean {
  return ['localhost', '127.0.0.1', '[::1]'].includes(url.hostname);
}

/** A URL as people paste it. Without a scheme it is `https`, except on loopback. */
export const pastedUrl = z
  .string()
  .trim()
  .transform((text, context) => {
    const hasScheme = /^[a-z]+:\/\//i.test(text);
    const full = hasScheme ? text : `https://${text}`;
    const url = URL.canParse(full) && !/^https?(:?\/[^/]|\/\/)/i.test(text) ? new URL(full) : undefined;
    if (!url || !['http:', 'https:'].includes(url.protocol)) {
      context.addIssue('give a web address, such as https://example.com');
    } else if (url.username || url.password) {
      context.addIssue('take the user and password out of it; they have keys of their own');
    } else {
      return !hasScheme && isLoopback(url) ? new URL(`http://${text}`) : url;
    }
    return z.NEVER;
  });

/** A token, with or without the word that precedes it in a header. */
export const pastedToken = z
  .string()
  .trim()
  .transform((text) => text.replace(/^(Bearer|Token)\s+/i, ''));

/** What a secret's text holds: its JSON, or `{ url }` for a database's or a webhook's URL by itself. Undefined if it is neither. */
export function secretIn(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    // The parser's message quotes the text, so it is dropped.
    return /^[^{]*?\bpostgres[\w+]*:\/\/|^\s*\S+\/services\/\S+\s*$/i.test(text) ? { url: text } : undefined;
  }
}

/** A secret's JSON. Keys match as vendors spell them (`client_id`, `Client-Id`), and a blank value counts as absent. */
export function pastedSecret<Shape extends z.ZodRawShape>(shape: Shape) {
  const fold = (key: string) => key.toLowerCase().replace(/[\s_-]/g, '');
  const keys = new Map(Object.keys(shape).map((key) => [fold(key), key]));
  return z.preprocess((secret, context) => {
    if (typeof secret !== 'object' || secret === null || Array.isArray(secret)) return secret;
    const entries = Object.entries(secret)
      .filter(([, value]) => String(value ?? '').trim() !== '')
      .map(([key, value]) => [keys.get(fold(key)) ?? key, value]);
    const tidy = Object.fromEntries(entries);
    if (Object.keys(tidy).length < entries.length) context.addIssue('one key is given twice, in different spellings');
    return tidy;
  }, strictKeys(shape));
}

/** What is wrong if a secret holds part of a way to sign in, or several ways. */
export function signInProblem(secret: Record<string, unknown>, ways: readonly string[][]): string | undefined {
  const used = ways.filter((way) => way.some((key) => secret[key] !== undefined));
  if (used.length > 1) return `keep one way to sign in: ${used.map((way) => way.join(' and ')).join(', or ')}`;
  const [way] = used;
  return way?.some((key) => secret[key] === undefined) ? `give both ${way.join(' and ')}` : undefined;
}
