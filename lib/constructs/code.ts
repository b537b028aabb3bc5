import { copyFileSync, cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Stage } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import type { BuildOptions, BuildResult } from 'esbuild';
import * as z from 'zod';
import { builtFile } from '../built-files.js';
import { REGISTRY, RESERVED_NAMES } from '../connectors/registry.js';
import { CONNECTORS_FILE, type Manifest, manifestFiles } from '../model/dag/manifest.js';
import { errorInfo, Refusal } from '../model/errors.js';

const require = createRequire(import.meta.url);

/** A function's code: its ready-made bundle, the dags as data and, where it renders or runs tasks, the user's connectors. */
export function handlerCode(
  scope: Construct,
  handler: string,
  manifest: Manifest,
  connectors?: readonly (string | URL)[],
): Code {
  const folder = handlerFolder(scope, handler);
  for (const [file, data] of manifestFiles(manifest)) writeFileSync(join(folder, file), JSON.stringify(data));
  // All of them, because a stored job must still be followed after a deployment has taken its task away.
  if (connectors) copyClients(folder);
  // Lambda's client, with which the recovery function is asked to post alerts.
  else if (manifest.destinations?.length) copyClients(folder, 'code');
  if (handler === 'events') copyClients(folder, 's3');
  if (connectors) checkConnectors(manifest, bundleConnectors(connectors, resolve(folder, CONNECTORS_FILE)));
  return Code.fromAsset(folder);
}

/** A new, empty folder in the assembly, from which an asset is made. */
export function assetFolder(scope: Construct, name: string): string {
  const folder = resolve(Stage.of(scope)?.outdir ?? '', `relatch.${scope.node.addr}`, name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** A new folder for a function's code, with its ready-made bundle in it. */
export function handlerFolder(scope: Construct, handler: string): string {
  const folder = assetFolder(scope, handler);
  copyFileSync(builtFile('lambdas', `${handler}.js`), join(folder, 'index.js'));
  writeFileSync(join(folder, 'package.json'), '{"type":"commonjs"}');
  return folder;
}

/** Adds the AWS clients that are bundled apart: one connector's, or all. */
export function copyClients(folder: string, connector?: string): void {
  const path = join('sdk', connector ? `${connector}.js` : '');
  cpSync(builtFile('lambdas', path), join(folder, path), { recursive: true });
}

/** Bundles a module that imports the user's files. */
export function bundleUserCode(contents: string, outfile: string, more?: BuildOptions): BuildResult {
  const esbuild: typeof import('esbuild') = require('esbuild');
  return esbuild.buildSync({
    stdin: { contents, resolveDir: process.cwd() },
    absWorkingDir: process.cwd(),
    alias: { relatch: builtFile('lib', 'connectors', 'authoring.js') },
    outfile,
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    logLevel: 'silent',
    ...more,
  });
}

const HOW_TO_LIST =
  "List the file whose default export is the connector, such as connectors: [new URL('./acme.ts', import.meta.url)].";

const bundleSchema = z.object({ default: z.array(z.object({ name: z.string(), options: z.custom<z.ZodType>() })) });
type OwnConnectors = z.output<typeof bundleSchema>['default'];

function bundleConnectors(files: readonly (string | URL)[], outfile: string): OwnConnectors {
  if (files.length === 0) return [];
  const imports = files.map((file, index) => {
    if (typeof file !== 'string' && !(file instanceof URL)) throw new Refusal('InvalidDag', HOW_TO_LIST);
    const path = String(file).startsWith('file:') ? fileURLToPath(file) : resolve(String(file));
    return `import c${index} from ${JSON.stringify(path)};`;
  });
  const contents = `${imports.join('\n')}\nexport default [${files.map((_, index) => `c${index}`)}];`;
  try {
    bundleUserCode(contents, outfile);
    return bundleSchema.parse(require(outfile)).default;
  } catch (error) {
    throw new Refusal('InvalidDag', `The connectors could not be bundled. ${HOW_TO_LIST}\n${errorInfo(error).message}`);
  }
}

function checkConnectors({ dags }: Manifest, own: OwnConnectors): void {
  const taken = [...RESERVED_NAMES, ...own.map(({ name }) => name)];
  const names = [...REGISTRY.keys(), ...taken];
  const tasks = dags.flatMap((dag) => dag.tasks);
  // A task that the user's connector cannot read was made for the built-in one of that name.
  const hidesBuiltIn = ({ name, options }: OwnConnectors[number]) =>
    REGISTRY.has(name) && tasks.some((task) => task.connector === name && !options.safeParse(task.options).success);
  const doubled = taken.find((name, index) => taken.indexOf(name) !== index) ?? own.find(hidesBuiltIn)?.name;
  if (doubled) throw new Refusal('InvalidDag', `Two connectors are named "${doubled}". Give yours another name.`);
  for (const dag of dags) {
    const task = dag.tasks.find(({ kind, connector }) => kind.is === 'job' && !names.includes(connector));
    if (task) {
      throw new Refusal(
        'InvalidDag',
        `Dag "${dag.id}", task "${task.id}": connector "${task.connector}" is not in \`connectors\`. ${HOW_TO_LIST}`,
      );
    }
  }
}
