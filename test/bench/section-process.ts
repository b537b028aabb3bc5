import '../support/offline.js';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

// Runs the backfill of the checkout that is the working folder, and prints its figures.
const { backfill } = await import(pathToFileURL(resolve('test/bench/backfill.ts')).href);
console.log(JSON.stringify(await backfill({ seed: Number(process.argv[2]) })));
