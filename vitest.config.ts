import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/offline.ts'],
    tags: [
      { name: 'long', description: 'Left to `npm run test:long`. Give it to a case that takes two seconds or more.' },
    ],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Loading the CDK takes seconds, so each worker does it once.
    isolate: false,
    maxWorkers: 2,
    // The engine makes many short-lived objects, and a larger nursery collects them less often.
    execArgv: ['--max-semi-space-size=128', '--min-semi-space-size=64'],
  },
});
