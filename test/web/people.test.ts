import { expect, test } from 'vitest';
import { entrySchema, personOf, rightOf } from '../../lib/web/hosted/people.js';

const GOOGLE = 'https://accounts.google.com';
const OTHER = 'https://login.example.test';
const lists = { viewers: ['@example.com', 'guest@gmail.com'], operators: ['kim@example.com', 'group:data'] };
const verified = (email, more?) => ({ email, email_verified: true, ...more });

test.each([
  ['a Workspace account', GOOGLE, [verified('a@example.com', { hd: 'example.com' })], 'read'],
  ["a personal Google account with a company's address", GOOGLE, [verified('kim@example.com')], undefined],
  ['a Gmail account that is named', GOOGLE, [verified('guest@gmail.com')], 'read'],
  ['an Entra address with no word on its domain', OTHER, [{ email: 'kim@example.com' }], undefined],
  ["an Entra address in the tenant's domain", OTHER, [{ email: 'Kim@example.com', xms_edov: true }], 'operate'],
  ["Cognito's true as text", OTHER, [{ email: 'a@example.com', email_verified: 'true' }], 'read'],
  ["Cognito's false as text", OTHER, [{ email: 'a@example.com', email_verified: 'false' }], undefined],
  ['a Cognito group', OTHER, [{ 'cognito:groups': ['data'] }], 'operate'],
  ['a group of another case', OTHER, [{ groups: ['Data'] }], undefined],
  ['a longer domain', OTHER, [verified('a@notexample.com'), verified('a@example.com.test')], undefined],
  ['a subdomain', OTHER, [verified('a@mail.example.com')], undefined],
  ['a domain in the name', OTHER, [verified('"a@example.com"@example.org')], undefined],
  ['a Kelvin sign for a k', OTHER, [verified('\u212Aim@example.com')], 'read'],
  ["another address's flag", OTHER, [{ email: 'kim@example.com' }, verified('b@example.org')], undefined],
  ['no claims', OTHER, [{}], undefined],
])('%s', (_, issuer, sources, right) => {
  expect(rightOf(personOf(new URL(issuer), 'id', sources, lists), lists)).toBe(right);
});

test.each([
  [' Kim@Example.com\n', 'kim@example.com'],
  ['Kim <kim@example.com>', 'kim@example.com'],
  ['mailto:kim@example.com', 'kim@example.com'],
  ['*@example.com', '@example.com'],
  ['Group: Data Team', 'group:Data Team'],
  ...['', '*', '@', 'example.com', 'group:', '@*.example.com', 'a@example.com, b@example.com'].map((bad) => [
    bad,
    undefined,
  ]),
])('the entry %j is read as %j', (typed, entry) => {
  expect(entrySchema.safeParse(typed).data).toBe(entry);
});
