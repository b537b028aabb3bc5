import { mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { HANDLER_BUILD } from './handler-build.js';

// The handlers ship bundled, so that users need neither Docker nor a bundler.

const OUTPUT = 'dist/lambdas';

/**
 * In one file, esbuild keeps all of any package that an `import()` reaches, such as every command of an SDK client.
 * Split into chunks, it keeps only what is used. So the handler is split first, and the chunks are then joined.
 */
async function bundle(handler: string, scratch: string): Promise<void> {
  const chunks = join(scratch, handler);
  await build({
    ...HANDLER_BUILD,
    entryPoints: [`lambdas/${handler}.ts`],
    outdir: chunks,
    format: 'esm',
    splitting: true,
    alias: { '@aws-sdk/credential-provider-node': './lib/runtime/aws/role-credentials.ts' },
  });
  const file = `${handler}.js`;
  await build({
    ...HANDLER_BUILD,
    absWorkingDir: resolve(chunks),
    entryPoints: [file],
    outfile: resolve(scratch, file),
  });
  // Renamed into place, so that a synthesis running meanwhile never copies half a file.
  renameSync(join(scratch, file), join(OUTPUT, file));
}

mkdirSync(OUTPUT, { recursive: true });
const scratch = mkdtempSync('dist/bundling-');
try {
  for (const handler of ['job', 'control', 'recovery']) await bundle(handler, scratch);
} finally {
  rmSync(scratch, { recursive: true });
}
