import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/package/*.slow.ts'],
    setupFiles: ['test/support/offline.ts'],
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
