import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.js';

export default defineConfig({
  test: { ...base.test, include: ['test/postgres/*.postgres.ts'], testTimeout: 600_000 },
});
