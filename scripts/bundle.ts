import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build } from 'esbuild';
import { HANDLER_BUILD } from './handler-build.js';

// The handlers ship bundled, so that users need neither Docker nor a bundler.

const { outputFiles } = await build({
  ...HANDLER_BUILD,
  entryPoints: ['lambdas/job.ts', 'lambdas/control.ts', 'lambdas/recovery.ts'],
  outdir: 'dist/lambdas',
  alias: { '@aws-sdk/credential-provider-node': './lib/runtime/aws/role-credentials.ts' },
  write: false,
});

// Renamed into place, so that a synthesis running meanwhile never copies half a file.
for (const { path, contents } of outputFiles) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}
