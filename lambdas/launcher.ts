import { serveEntry } from '../lib/runtime/code/entry-process.js';
import { runInFolder } from '../lib/runtime/code/in-folder.js';

// No handler, but a program among the runner's files. `launcher.js call` is an entry's own process. `launcher.js in
// FOLDER` takes the runner's place on the embedded engine, and outlives that.

const [launcher = '', mode, folder = ''] = process.argv.slice(1);
if (mode === 'call') serveEntry();
else runInFolder(folder, launcher).then(() => process.exit(0));
