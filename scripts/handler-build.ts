import type { BuildOptions } from 'esbuild';

/** How a handler is bundled. The benchmark builds its yardstick the same way. */
export const HANDLER_BUILD = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  mainFields: ['module', 'main'],
  // Names are left alone: errors are told apart by them, and stack traces stay readable.
  minifyWhitespace: true,
  minifySyntax: true,
} satisfies BuildOptions;
