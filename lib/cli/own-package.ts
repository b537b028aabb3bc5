import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import * as z from 'zod';

const versions = z.record(z.string(), z.string());
const packageSchema = z.object({ version: z.string(), peerDependencies: versions, devDependencies: versions });

/** Relatch's package.json and its folder, in a checkout or installed. */
export function ownPackage() {
  const require = createRequire(import.meta.url);
  const file = require.resolve('relatch/package.json');
  return { ...packageSchema.parse(require(file)), dir: dirname(file) };
}
