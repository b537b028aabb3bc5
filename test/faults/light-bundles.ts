import { resolve } from 'node:path';
import { build } from 'esbuild';
import { HANDLER_BUILD } from '../../scripts/handler-build.js';

const SDK = ['client-dynamodb', 'lib-dynamodb', 'client-sfn', 'client-sns', 'client-secrets-manager'];

/** lib/model is pure, so every container can use this process's copy, and a cold start builds none of its schemas. */
const sharedModel = {
  name: 'shared-model',
  setup(build) {
    globalThis.sharedModules ??= {};
    build.onResolve({ filter: /^zod$|\/model\// }, ({ path, resolveDir }) => ({
      namespace: 'shared',
      path: path === 'zod' ? path : resolve(resolveDir, path.replace(/\.js$/, '.ts')),
    }));
    build.onLoad({ filter: /./, namespace: 'shared' }, async ({ path }) => {
      globalThis.sharedModules[path] = await import(path);
      const exports = Object.keys(globalThis.sharedModules[path]).map(
        (name, index) => `const e${index} = shared["${name}"]; export { e${index} as "${name}" };`,
      );
      return { contents: `const shared = globalThis.sharedModules[${JSON.stringify(path)}];${exports.join('')}` };
    });
  },
};

/** The three handlers from their real sources, bundled so that they start and call AWS in a fraction of the time. */
export async function lightBundles(entries = {}) {
  const alias = Object.fromEntries(SDK.map((name) => [`@aws-sdk/${name}`, './test/faults/light-sdk.ts']));
  const bundles = {};
  for (const name of ['job', 'control', 'recovery']) {
    const options = {
      entryPoints: [entries[name] ?? `lambdas/${name}.ts`],
      alias,
      plugins: [sharedModel],
      write: false,
    };
    bundles[name] = (await build({ ...HANDLER_BUILD, ...options })).outputFiles[0].text;
  }
  return bundles;
}
