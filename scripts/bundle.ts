import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build } from 'esbuild';

// The handlers ship bundled, so that users need neither Docker nor a bundler.

const { outputFiles } = await build({
  entryPoints: ['lambdas/job.ts', 'lambdas/control.ts', 'lambdas/recovery.ts'],
  outdir: 'dist/lambdas',
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  mainFields: ['module', 'main'],
  minifyWhitespace: true,
  minifySyntax: true,
  write: false,
});

// Renamed into place, so that a synthesis running meanwhile never copies half a file.
for (const { path, contents } of outputFiles) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}
