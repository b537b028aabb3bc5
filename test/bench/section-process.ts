import '../support/offline.js';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

// Runs one section, such as `backfill`, of the checkout that is the working folder, and prints its figures.
const [section, seed] = process.argv.slice(2);
const measures = await import(pathToFileURL(resolve(`test/bench/${section}.ts`)).href);
console.log(JSON.stringify(await measures[section]({ seed: Number(seed) })));
