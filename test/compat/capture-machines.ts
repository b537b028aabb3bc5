import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { assembly } from '../support/world.js';
import { dags } from './released-scene.js';

// Writes a release's state machines, which executions in flight keep after an upgrade, and all of its logical ids.

const app = assembly({ dags });

test('capture the state machines', () => {
  const resources = Object.entries(JSON.parse(readFileSync(join(app, 'Test.template.json'), 'utf8')).Resources);
  const fixture = {
    types: Object.fromEntries(resources.map(([id, { Type }]) => [id, Type])),
    machines: Object.fromEntries(
      resources.filter(([, { Type }]) => Type.endsWith('::StateMachine')).map(([id, each]) => [id, each.Properties]),
    ),
  };
  writeFileSync('test/compat/released-machines.json', `${JSON.stringify(fixture, null, 2)}\n`, { flag: 'wx' });
});
