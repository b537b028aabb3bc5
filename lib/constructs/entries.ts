import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import type { BuildOptions } from 'esbuild';
import { ENTRY_HELP, entrySchema, RUN_CODE } from '../connectors/code/options.js';
import type { Dag } from '../model/dag/manifest.js';
import { errorInfo, Refusal, within } from '../model/errors.js';
import { entryFile } from '../model/format/code.js';
import { bundleUserCode } from './code.js';

const EXPORT_HELP = 'Write: export default async (input, context) => { … }';

const BUILD = {
  metafile: true,
  sourcemap: 'external',
  sourcesContent: false,
  keepNames: true,
  // A CommonJS bundle has no `import.meta`, which many packages read as they load.
  define: {
    'import.meta.url': '__bundleUrl',
    'import.meta.dirname': '__dirname',
    'import.meta.filename': '__filename',
  },
  banner: { js: '"use strict"; const __bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
} satisfies BuildOptions;

/** Bundles each `runCode` entry by itself into the runner's folder. None of them is run. */
export function bundleEntries(dags: readonly Dag[], folder: string): void {
  const bundled = new Set<string>();
  for (const dag of dags) {
    for (const task of dag.tasks.filter(({ connector }) => connector === RUN_CODE)) {
      const { entry } = entrySchema.parse(task.options);
      if (!bundled.has(entry)) within(`Dag "${dag.id}", task "${task.id}"`, () => bundleEntry(entry, folder));
      bundled.add(entry);
    }
  }
}

function bundleEntry(entry: string, folder: string): void {
  const [path, outfile] = [resolve(entry), resolve(folder, entryFile(entry))];
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new Refusal('InvalidDag', `entry: there is no file ${path}; ${ENTRY_HELP}.`);
  }
  if (!/\.[cm]?[jt]sx?$/.test(path)) {
    throw new Refusal(
      'InvalidDag',
      `entry: ${ENTRY_HELP}. For another language, use runPython, runShell or runContainer.`,
    );
  }
  const noExport = new Refusal('InvalidDag', `entry: ${entry} has no default export. ${EXPORT_HELP}`);
  let inputs: Record<string, { format?: string; imports: { path: string }[] }>;
  try {
    ({ inputs } = bundleUserCode(`export { default } from ${JSON.stringify(path)};`, outfile, BUILD).metafile ?? {
      inputs: {},
    });
  } catch (error) {
    const { message } = errorInfo(error);
    if (/^<stdin>.*No matching export/m.test(message)) throw noExport;
    throw new Refusal('InvalidDag', `entry: ${entry} could not be bundled. ${message}`);
  }
  // A file that exports nothing at all passes for CommonJS.
  if (!inputs[inputs['<stdin>']?.imports[0]?.path ?? '']?.format) throw noExport;
  nameSourcesFromProject(`${outfile}.map`);
}

/** The bundler names them from the bundle's folder, which means nothing in a stack trace and would change the asset's hash. */
function nameSourcesFromProject(mapFile: string): void {
  const map: { sources: string[] } = JSON.parse(readFileSync(mapFile, 'utf8'));
  const sources = map.sources.map((source) =>
    source === '<stdin>' ? source : relative(process.cwd(), resolve(dirname(mapFile), source)),
  );
  writeFileSync(mapFile, JSON.stringify({ ...map, sources }));
}
