import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { assembly } from '../support/world.js';
import { dags } from './released-scene.js';

const released = JSON.parse(readFileSync(new URL('released-machines.json', import.meta.url), 'utf8'));

const today = assembly({ dags });
const { Resources } = JSON.parse(readFileSync(join(today, 'Test.template.json'), 'utf8'));

test('every released resource keeps its logical id and type, and every machine its name, so an upgrade replaces none', () => {
  const types = Object.fromEntries(Object.entries(Resources).map(([id, { Type }]) => [id, Type]));
  expect(types).toMatchObject(released.types);
  for (const [id, { StateMachineName }] of Object.entries(released.machines)) {
    expect(Resources[id].Properties.StateMachineName).toBe(StateMachineName);
  }
});
