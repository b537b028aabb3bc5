import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, sep } from 'node:path';
import { build, type Plugin } from 'esbuild';

// Gives the compiled library its own copy of what it uses from packages that users do not install, such as the AWS SDK.
// The SDK is some thirty packages that follow each other's latest releases, and those drop a version of Node.js long
// before Relatch does. This way users get the release that the lock file names, and only the commands that are used.

const OUTPUT = 'dist/inlined';

const { name, dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const installed = [name, ...Object.keys({ ...dependencies, ...peerDependencies })];

function isInlined(specifier: string): boolean {
  if (specifier.startsWith('.') || isBuiltin(specifier)) return false;
  return !installed.some((each) => specifier === each || specifier.startsWith(`${each}/`));
}

const IMPORT = /(?:^(?:import|export) .* from |\bimport\()'([^']+)'/gm;

const importers = readdirSync('dist/lib', { recursive: true, encoding: 'utf8' })
  .map((file) => join('dist/lib', file))
  .filter((file) => file.endsWith('.js'))
  .filter((file) =>
    [...readFileSync(file, 'utf8').matchAll(IMPORT)].some(([, specifier = '']) => isInlined(specifier)),
  );

/** Each of Relatch's files stays where it is, and keeps its other imports. */
const keepOtherImports: Plugin = {
  name: 'keep-other-imports',
  setup: ({ onResolve }) =>
    onResolve({ filter: /./ }, ({ path, importer, kind }) => {
      const isOurs = kind !== 'entry-point' && importer.startsWith(join(process.cwd(), 'dist') + sep);
      return isOurs && !isInlined(path) ? { path, external: true } : undefined;
    }),
};

rmSync(OUTPUT, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: importers,
  outbase: 'dist',
  outdir: 'dist',
  allowOverwrite: true,
  chunkNames: 'inlined/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  // Errors are told apart by their classes' names, which a bundle changes where two are alike.
  keepNames: true,
  metafile: true,
  plugins: [keepOtherImports],
});

const packages = Object.keys(metafile.inputs).flatMap(
  (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
);
const licences = [...new Set(packages)].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice)/i.test(file))
    .map((file) => `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(join(folder, file), 'utf8')}`),
);
writeFileSync(join(OUTPUT, 'LICENSES.txt'), licences.join('\n\n'));
