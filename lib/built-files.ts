import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file or folder that the build has made, such as `lambdas` or `launcher`. */
export function builtFile(...path: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('relatch/package.json')), 'dist', ...path);
}
