import { build } from 'esbuild';

// The page ships built, with Preact inside it, so that it loads nothing from the network.

await build({
  entryPoints: ['lib/web/page/main.tsx', 'lib/web/page/main.css', 'lib/web/page/index.html'],
  outdir: 'dist/web',
  loader: { '.html': 'copy' },
  bundle: true,
  format: 'esm',
  target: 'es2023',
  minify: true,
  banner: { js: '/*! Includes Preact, MIT licence, Copyright (c) 2015-present Jason Miller */' },
});
