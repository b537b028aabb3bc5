import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { HANDLER_BUILD } from './handler-build.js';

// The handlers ship bundled, so that users need neither Docker nor a bundler.

const OUTPUT = 'dist/lambdas';
const CONNECTORS = 'lib/connectors';

/** A connector's `sdk.ts` becomes a file of its own beside the handler, which reads it only to call that service. */
const sdksApart: Plugin = {
  name: 'sdks-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/sdk\.js$/ }, ({ resolveDir }) => ({
      path: `./sdk/${basename(resolveDir)}.js`,
      external: true,
    }));
  },
};

/**
 * In one file, esbuild keeps all of any package that an `import()` reaches, such as every command of an SDK client.
 * Split into chunks, it keeps only what is used. So the source is split first, and the chunks are then joined.
 */
async function bundle(source: string, name: string, scratch: string): Promise<void> {
  const chunks = mkdtempSync(join(scratch, 'chunks-'));
  await build({
    ...HANDLER_BUILD,
    entryPoints: { entry: source },
    outdir: chunks,
    format: 'esm',
    splitting: true,
    alias: { '@aws-sdk/credential-provider-node': './lib/runtime/aws/role-credentials.ts' },
    plugins: [sdksApart],
  });
  const joined = resolve(chunks, 'joined.js');
  await build({
    ...HANDLER_BUILD,
    absWorkingDir: resolve(chunks),
    entryPoints: ['entry.js'],
    outfile: joined,
    external: ['./sdk/*'],
    // With `require`, the embedded engine gives each container a copy of its own.
    supported: { 'dynamic-import': false },
  });
  // Renamed into place, so that a synthesis running meanwhile never copies half a file.
  renameSync(joined, join(OUTPUT, `${name}.js`));
}

mkdirSync(join(OUTPUT, 'sdk'), { recursive: true });
mkdirSync('dist/launcher', { recursive: true });
for (const file of readdirSync('launcher').filter((name) => name.endsWith('.py'))) {
  copyFileSync(join('launcher', file), `dist/launcher/${file}.new`);
  renameSync(`dist/launcher/${file}.new`, join('dist/launcher', file));
}
const scratch = mkdtempSync('dist/bundling-');
try {
  for (const file of readdirSync('lambdas')) await bundle(`./lambdas/${file}`, basename(file, '.ts'), scratch);
  for (const folder of readdirSync(CONNECTORS)) {
    const source = `./${CONNECTORS}/${folder}/sdk.ts`;
    if (existsSync(source)) await bundle(source, `sdk/${folder}`, scratch);
  }
} finally {
  rmSync(scratch, { recursive: true });
}
