import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/offline.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Loading the CDK takes seconds, so each worker does it once.
    isolate: false,
    maxWorkers: 2,
  },
});
