import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { dag, runPython, runShell } from '../../lib/index.js';
import { scratchFolder, spawnCli } from '../cli/support/command.js';
import { range } from '../support/graphs.js';
import { seeded } from '../support/random.js';
import { assembly } from '../support/world.js';
import { folderWith, until } from './support.js';

const KILLS = Number(process.env.KILLS ?? 10);
const home = folderWith({
  'code/work.py': `import random, time
def main(ledger, context):
    with open(ledger, "a") as file:
        file.write(f"{context.run_id} {context.task} {context.key}\\n")
    time.sleep(random.random())
    return {"key": context.key}
`,
});
const ledger = join(home, 'ledger');
const step = (runOn, after) => runPython({ entry: join(home, 'code/work.py'), input: { ledger }, runOn, after });
const chain = (runOn) => range(4).map((n) => [`${runOn}${n}`, step(runOn, n > 0 ? [`${runOn}${n - 1}`] : [])]);
const variables = (runOn) =>
  runPython({ entry: 'test/python/project/functions.py', function: 'variables', runOn, secrets: { TOKEN: 'vendor' } });
const app = assembly({
  dags: [
    dag('chains', { tasks: Object.fromEntries([...chain('fargate'), ...chain('lambda')]) }),
    dag('secretive', { tasks: { fargate: variables('fargate'), lambda: variables('lambda') } }),
    dag('chatty', { tasks: { work: runShell({ command: "seq -f '%099.0f' 1000000" }) } }),
    dag('ticking', {
      tasks: {
        work: runShell({
          command: 'echo one; sleep 4; echo two; [ -e "$MARK" ] || ! touch "$MARK"',
          environment: { MARK: join(home, 'mark') },
          retries: 1,
          retryDelaySeconds: 0,
        }),
      },
    }),
  ],
});
const newFlags = () => ['--local', '--app', app, '--state', scratchFolder()];
const begun = () => (existsSync(ledger) ? readFileSync(ledger, 'utf8').trim().split('\n') : []);

test(`killing the engine ${KILLS} times begins no attempt twice, and loses no result`, {
  timeout: 1_800_000,
}, async () => {
  const [flags, { next }] = [newFlags(), seeded('kills')];
  const results = [];
  let kills = 0;
  for (let day = 0; kills < KILLS; day++) {
    const date = new Date(Date.UTC(2026, 0, 1 + day)).toISOString();
    for (let run: { state: string; runId: string; tasks: object } | undefined; !run; ) {
      const command = spawnCli([...flags, 'run', 'chains', '--date', date, '--json']);
      await Promise.race([command.says(': running'), command.ended]);
      const ended = await Promise.race([command.ended, kills < KILLS ? pause(next() * 1500) : command.ended]);
      if (!ended) await command.kill();
      if (!ended) kills++;
      run = ended?.json;
      if (!run) continue;
      expect(run.state, JSON.stringify(run)).toBe('succeeded');
      results.push(...Object.entries(run.tasks).map(([id, { output }]) => `${run.runId} ${id} ${output.key}`));
    }
  }

  expect(begun().sort()).toEqual(results.sort());
  console.info(`${kills} kills, ${results.length} tasks, each begun once.`);
});

test('a log of 100 MB is paged', async () => {
  const flags = newFlags();
  const dev = spawnCli([...flags, 'run', 'chatty', '--date', '2026-03-01']);
  expect((await dev.ended).code).toBe(0);

  // This heap could not hold it.
  const env = { NODE_OPTIONS: '--max-old-space-size=96' };
  const { code, stdout } = await spawnCli([...flags, 'logs', 'chatty', '2026-03-01', 'work'], { env }).ended;

  expect([code, stdout.length, stdout.slice(-8)]).toEqual([0, 100_000_000, '1000000\n']);
});

test('a run shows its lines as they come, also to a guest, and logs --follow goes on into the retry', async () => {
  const flags = newFlags();
  const dev = spawnCli([...flags, 'dev', '--json']);
  await until(() => dev.seen.stdout.endsWith('\n'));
  await spawnCli([...flags, 'run', 'ticking', '--date', '2026-03-01', '--detach']).ended;
  const follower = spawnCli([...flags, 'logs', 'ticking', '2026-03-01', 'work', '--follow', '--json']);
  const guest = spawnCli([...flags, 'run', 'ticking', '--date', '2026-03-01']);
  await guest.says('[work] one');

  expect((await guest.ended).stderr).toContain('[work] two');
  expect((await follower.ended).json.lines.slice(-2)).toEqual(
    ['one', 'two'].map((text) => ({ at: expect.any(String), text })),
  );
  expect(dev.seen.stderr.match(/(?<=\[ticking 2026-03-01T00:00:00Z work\] )\w+/g)).toEqual([
    'one',
    'two',
    'one',
    'two',
  ]);
});

test('under --stand-ins Python really runs, with no secret', async () => {
  const { json } = await spawnCli([...newFlags(), '--stand-ins', 'run', 'secretive', '--json'], {
    env: { RELATCH_CREDENTIALS_VENDOR: 'canary' },
  }).ended;

  for (const { output } of Object.values(json.tasks)) {
    expect(output.result).toContain('PATH');
    expect(output.result).not.toContain('TOKEN');
  }
});
