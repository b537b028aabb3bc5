import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { build } from 'esbuild';
import { loadDeployment } from '../../lib/local/template/deployment.js';
import { HANDLER_BUILD } from '../../scripts/handler-build.js';

const SDK = ['client-dynamodb', 'client-sfn', 'client-sns', 'client-secrets-manager'];

/** lib/model is pure, so every container can use this process's copy, and a cold start builds none of its schemas. */
const sharedModel = (isShared) => ({
  name: 'shared-model',
  setup(build) {
    globalThis.sharedModules ??= {};
    build.onResolve({ filter: /^zod$|\/(model|format|dag|time|template)\// }, ({ path, resolveDir }) => {
      const file = path === 'zod' ? path : resolve(resolveDir, path.replace(/\.js$/, '.ts'));
      return (file === 'zod' || file.includes('/lib/model/')) && isShared(file)
        ? { namespace: 'shared', path: file }
        : undefined;
    });
    build.onLoad({ filter: /./, namespace: 'shared' }, async ({ path }) => {
      globalThis.sharedModules[path] = await import(path);
      const exports = Object.keys(globalThis.sharedModules[path]).map(
        (name, index) => `const e${index} = shared["${name}"]; export { e${index} as "${name}" };`,
      );
      return { contents: `const shared = globalThis.sharedModules[${JSON.stringify(path)}];${exports.join('')}` };
    });
  },
});

const mutating = ({ file, from, to }) => ({
  name: 'mutant',
  setup(build) {
    build.onLoad({ filter: /./, namespace: 'file' }, ({ path }) =>
      path === resolve(file) ? { contents: readFileSync(path, 'utf8').replace(from, to), loader: 'ts' } : undefined,
    );
  },
});

const isOutsideRules = (file) => !/\/model\/(job|run|backfill)\//.test(file);

/** The clients of which light-sdk.ts has no version are read from the files that ship beside the handler. */
const shippedClients = {
  name: 'shipped-clients',
  setup(build) {
    build.onResolve({ filter: /^\.\/sdk\.js$/ }, ({ resolveDir }) => {
      const connector = basename(resolveDir);
      return connector === 'step-function' ? undefined : { path: `./sdk/${connector}.js`, external: true };
    });
  },
};

/** The real client reads files as it starts, and the clock would move on meanwhile by a different amount each time. */
const lightLambda = {
  name: 'light-lambda',
  setup(build) {
    build.onResolve({ filter: /^\.\/sdk\.js$/ }, ({ resolveDir }) =>
      basename(resolveDir) === 'code' ? { path: resolve('test/faults/light-sdk.ts') } : undefined,
    );
  },
};

/** The handlers from their real sources, bundled so that they start and call AWS in a fraction of the time. */
export async function lightBundles(entries = {}, mutant = undefined) {
  const alias = Object.fromEntries(SDK.map((name) => [`@aws-sdk/${name}`, './test/faults/light-sdk.ts']));
  const bundles = {};
  for (const name of ['job', 'control', 'recovery', 'code', 'webhook', 'events']) {
    const options = {
      entryPoints: [entries[name] ?? `lambdas/${name}.ts`],
      alias,
      plugins: [
        ...(['control', 'recovery', 'events'].includes(name) ? [lightLambda] : []),
        shippedClients,
        ...(mutant ? [sharedModel(isOutsideRules), mutating(mutant)] : [sharedModel(() => true)]),
      ],
      supported: { 'dynamic-import': false },
      write: false,
    };
    bundles[name] = (await build({ ...HANDLER_BUILD, ...options })).outputFiles[0].text;
  }
  return bundles;
}

/** Puts those bundles into a synthesized app, for a test that is about volume and not about the SDK. */
export async function withLightBundles(assemblyDir: string): Promise<string> {
  const bundles = await lightBundles();
  for (const { name, codeDir } of loadDeployment(assemblyDir, undefined, () => undefined).functions.filter(
    ({ isPython }) => !isPython,
  )) {
    writeFileSync(join(codeDir, 'index.js'), bundles[name.split('-').at(-1)]);
  }
  return assemblyDir;
}
