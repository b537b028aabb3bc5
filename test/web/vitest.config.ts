import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === 'pictures' ? 'test/web/pictures.ts' : 'test/web/*.browser.ts'],
    setupFiles: ['test/support/offline.ts'],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 30_000 } },
    isolate: false,
    maxWorkers: 1,
  },
}));
