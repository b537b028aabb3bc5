import { expect, test } from 'vitest';
import { Hider } from '../../lib/model/hiding.js';
import { QUOTED_SECRETS } from '../support/quoted-secrets.js';

test.each(QUOTED_SECRETS)('%s is hidden in %s', (secret, line) => {
  const hider = new Hider({ SECRET: secret });
  expect(hider.hide(`before\n${line}\nafter`)).toMatch(/^before\n.*\[secret\].*\nafter$/);
  expect(hider.hide(line)).not.toContain('canary');
  expect(hider.variableIn(line)).toBe('SECRET');
});

test('what is no secret stays', () => {
  const line = 'etl signs in to db: !@# x-1';
  expect(new Hider({ A: '{"user": "etl", "host": "db"}', B: '!?$%&', C: 'x' }).hide(line)).toBe(line);
});
