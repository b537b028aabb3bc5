import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/compat/capture*.ts'], setupFiles: ['test/support/offline.ts'], testTimeout: 300_000 },
});
