import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.js';

export default defineConfig({
  test: {
    ...base.test,
    include: ['test/python/*.python.ts'],
    setupFiles: [...base.test.setupFiles, 'test/python/tools.ts'],
    testTimeout: 600_000,
  },
});
