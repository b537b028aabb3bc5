import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { backfillProgress } from '../../lib/cli/backfill-text.js';
import { Output } from '../../lib/cli/output.js';

function capture({ json = false, terminal = {} } = {}) {
  const stream = Object.assign(new PassThrough({ encoding: 'utf8' }), terminal);
  return { output: new Output(json, stream, stream), read: () => stream.read() ?? '' };
}

test("a vendor's text brings no control character to the terminal, and reaches JSON unchanged", () => {
  const pieces = ['\x1b[2J', '\x1b]0;title\x07', '\x9b1m', '\r', '\b', '\x7f', '\u202e', '\n', 'é', 'text'];
  const hostile = fc.array(fc.constantFrom(...pieces)).map((parts) => parts.join(''));
  const holds = (message) => {
    const [plain, json] = [capture(), capture({ json: true })];
    plain.output.result({}, message);
    plain.output.note(message);
    plain.output.progress([{ text: message }]);
    json.output.result({ message }, '');
    const document = json.read();
    expect(plain.read() + document).toMatch(/^[\n -~é]*$/);
    expect(JSON.parse(document)).toEqual({ message });
  };
  fc.assert(fc.property(hostile, holds), { seed: 1 });
});

test('a log gets a line of progress only when it changes', () => {
  const { output, read } = capture();
  output.progress([{ text: 'a pending' }, { text: 'b pending' }]);
  output.progress([{ text: 'a running' }, { text: 'b pending' }]);
  expect(read()).toBe('a pending\nb pending\na running\n');
});

test('on a terminal, progress fits the window and is erased before the result', () => {
  const { output, read } = capture({ terminal: { isTTY: true, columns: 12, rows: 4 } });
  output.progress(['a very long line', 'b', 'c', 'd'].map((text) => ({ text })));
  output.result({}, 'done');
  expect(read()).toBe('a very long\nb\nand 2 more\n\x1b[3A\x1b[0Jdone\n');
});

test("a backfill's time left comes from the runs that ended while it was followed", () => {
  const reading = (at, counts) => ({
    at,
    backfill: { total: 100, neverStarted: 0, counts: { failed: 0, running: 2, ...counts } },
  });
  const first = reading(0, { pending: 78, succeeded: 20, skipped: 0 });
  expect(backfillProgress(first, first).text).not.toContain('left');
  expect(backfillProgress(first, reading(60_000, { pending: 48, succeeded: 30, skipped: 20 })).text).toBe(
    '[##########----------] 50/100  about 5m 0s left  2 running, 30 succeeded, 20 skipped',
  );
});
