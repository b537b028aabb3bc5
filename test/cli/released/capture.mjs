import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';

// Captures a state folder as a release leaves it, with what that release reads from it. In a built checkout of the
// release: node PATH/TO/capture.mjs NEW_FOLDER. A capture stands for what users have, so it is never edited or replaced.

const out = process.argv[2];
mkdirSync(out);
const state = join(out, 'state');
const { DatabricksStandIn } = await import(resolve('dist/lib/testing/index.js'));
const databricks = await DatabricksStandIn.start();
const env = { ...process.env, RELATCH_CREDENTIALS_DATABRICKS: JSON.stringify(databricks.credentials) };
const flags = ['--local', '--json', '--app', 'test/cli/support/app.mjs', '--state', state];
const start = (line) =>
  spawn(process.execPath, ['dist/bin/relatch.js', ...flags, ...line.split(' ')], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
const relatch = async (line) => JSON.parse(await text(start(line).stdout));

const documents = {};
await relatch('pause minutely');
await relatch('backfill create daily --from 2026-03-01 --to 2026-03-02');
databricks.plan = () => ({ outcome: 'failed' });
await relatch('run daily --date 2026-03-03 --params {"region":"Zürich"}');
for (const line of ['backfill show daily', 'runs daily', 'show daily 2026-03-01', 'show daily 2026-03-03']) {
  documents[line] = await relatch(line);
}

// The last command is killed while its job runs, so that its writes are in the log and in no table.
databricks.plan = () => ({ seconds: Number.POSITIVE_INFINITY });
const polls = databricks.count('status');
const killed = start('run minutely --date 2026-03-04T10:00');
while (databricks.count('status') === polls) await pause(20);
killed.kill('SIGKILL');
await once(killed, 'close');

const { id, request } = databricks.jobs.at(-1);
writeFileSync(join(out, 'expected.json'), `${JSON.stringify({ documents, liveJob: { id, request } }, null, 2)}\n`);
// This holds the synthesized app and the killed command's address, and the next command clears it.
rmSync(join(state, 'relatch.serving'), { recursive: true });
await databricks.close();
