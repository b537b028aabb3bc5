import type { Example } from './init-examples.js';

// The app's source is both JavaScript and TypeScript. Its test is for Node's own runner, so no framework is installed.

const app = (imported: string) => `import { App, Stack } from 'aws-cdk-lib';
import { Relatch } from 'relatch';
import { orders } from './dags/orders.${imported}';

// With startPaused, a deployment starts no scheduled run until you say: relatch resume orders
new Relatch(new Stack(new App(), 'Pipelines'), 'Relatch', { dags: [orders], startPaused: true });
`;

export const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

const TSCONFIG = json({
  compilerOptions: {
    target: 'ES2023',
    module: 'NodeNext',
    types: ['node'],
    strict: true,
    skipLibCheck: true,
    noEmit: true,
  },
  exclude: ['node_modules', 'cdk.out'],
});

/** What differs between a JavaScript app and a TypeScript one. */
export interface Starter {
  dagFile: string;
  /** Nothing is written if one of these exists. */
  appFiles: Record<string, string>;
  /** Each is written only if it is missing. */
  settings: Record<string, string>;
  /** The packages that it needs for development. */
  tools: string[];
  /** The scripts of its package.json. */
  scripts: Record<string, string>;
  /** The same checks as commands, for a package.json that stays as it is. */
  checks: string[];
}

const GITIGNORE = 'node_modules\ncdk.out\n.relatch\n.env\n';

export const javascript = (example: Example): Starter => ({
  dagFile: 'dags/orders.mjs',
  appFiles: {
    'cdk.json': json({ app: 'node app.mjs' }),
    'app.mjs': `// @ts-check\n${app('mjs')}`,
    'dags/orders.mjs': `// @ts-check\n${example.dag}`,
    'test/orders.test.mjs': example.test('mjs'),
    ...example.files,
  },
  settings: { '.gitignore': GITIGNORE },
  tools: ['aws-cdk'],
  scripts: { test: 'node --test' },
  checks: ['node --test'],
});

/** Relatch is an ES module. In a package that is not one, only `.mts` files are. */
export function typescript(example: Example, isModulePackage: boolean): Starter {
  const [source, imported] = isModulePackage ? ['ts', 'js'] : ['mts', 'mjs'];
  const runTests = `tsx --test test/*.test.${source}`;
  return {
    dagFile: `dags/orders.${source}`,
    appFiles: {
      'cdk.json': json({ app: `node --import tsx app.${source}` }),
      [`app.${source}`]: app(imported),
      [`dags/orders.${source}`]: example.dag,
      [`test/orders.test.${source}`]: example.test(imported),
      ...example.files,
    },
    settings: { 'tsconfig.json': TSCONFIG, '.gitignore': GITIGNORE },
    tools: ['@types/node', 'aws-cdk', 'tsx', 'typescript'],
    scripts: { typecheck: 'tsc', test: `tsc && ${runTests}` },
    checks: ['npx tsc', `npx ${runTests}`],
  };
}
