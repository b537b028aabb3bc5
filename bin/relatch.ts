#!/usr/bin/env node
import { main } from '../lib/cli/main.js';

// Each SDK client would otherwise warn that later releases of the SDK drop Node 20.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const streams = [process.stdout, process.stderr];
for (const stream of streams) {
  // A reader such as `head` may go away, which must not end a command that is serving a run.
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

const exitCode = await main(process.argv.slice(2));
await Promise.all(streams.map((stream) => new Promise((flushed) => stream.write('', flushed))));
process.exit(exitCode);
