import { expect, onTestFinished, test, vi } from 'vitest';
import { pools } from '../../lib/cli/commands/pools.js';
import { buildProgram } from '../../lib/cli/program.js';
import { runProgress, runText } from '../../lib/cli/run-text.js';
import { REMEDY_ACTIONS, remedy, textWithCommands } from '../../lib/model/remedies.js';
import { SlackStandIn } from '../../lib/testing/index.js';
import { spawnCli, until } from './support/command.js';
import { localProjects } from './support/local.js';

const project = localProjects('waiting-app.mjs');
const ADVICE = 'run daily --date 2026-03-01T06:00:00Z';
const NOTE = 'relatch run daily';

test('a remedy is a command with the given flags in errors, documents and alerts, and data for the page', {
  tags: 'long',
}, async () => {
  const { relatch, flags, env } = await project();
  const slack = await SlackStandIn.start();
  onTestFinished(() => slack.close());
  env.RELATCH_CREDENTIALS_SLACK = JSON.stringify(slack.credentials);
  const command = `relatch ${flags.join(' ')} --name etl`;
  const dev = spawnCli([...flags.slice(1), '--name', 'etl', 'dev', '--json'], { env });
  await until(() => dev.seen.stdout.endsWith('\n'));
  const page = new URL(JSON.parse(dev.seen.stdout).url);
  async function askPage(name, input) {
    const address = `${page.origin}/api/${name}${page.search}`;
    return (await fetch(address, { method: 'POST', body: JSON.stringify(input) })).json();
  }

  const run = await relatch('--name etl run waiter --date 2026-03-01T06:00 --params', JSON.stringify({ note: NOTE }));
  const { json } = await relatch('--name etl show waiter 2026-03-01T06:00 --json');
  const shown = await askPage('run', { dag: 'waiter', date: '2026-03-01T06:00' });
  await until(() => slack.messages.length > 0);

  const posted = JSON.stringify(slack.messages);
  const texts = [run.stdout, json.tasks.wait.error.message, dev.seen.stderr, posted];
  expect(texts).toEqual(texts.map(() => expect.stringContaining(`${command} ${ADVICE}`)));
  expect(posted).toContain(`${command} run waiter`);
  expect(run.stderr).toContain(`To continue it: ${command} run waiter`);
  expect(shown.tasks.wait.error.remedies).toMatchObject([{ action: 'startRun', dag: 'daily' }]);
  const missing = { dag: 'daily', date: '2026-01-01', task: 'any', state: 'failed' };
  expect((await askPage('mark', missing)).error, 'a refusal from the control function').toEqual({
    name: 'UnknownRun',
    message: expect.not.stringContaining('relatch'),
    remedies: [{ label: 'To list its runs', action: 'listRuns', dag: 'daily' }],
  });
  expect((await relatch('--name etl mark daily 2026-01-01 any failed')).stderr).toContain(`${command} runs daily`);
  expect([json.params.note, shown.params.note], "the user's own text").toEqual([NOTE, NOTE]);
  expect(run.stdout).toContain(`{"note":"${NOTE}"}`);

  const { endpoint } = JSON.parse(dev.seen.stdout);
  const deployed = (line, env = {}) => spawnCli(line.split(' '), { env: { AWS_ENDPOINT_URL: endpoint, ...env } }).ended;
  for (const { stdout } of [
    await deployed('--name etl show waiter 2026-03-01T06:00'),
    await deployed('show waiter 2026-03-01T06:00', { RELATCH_NAME: 'etl' }),
  ]) {
    expect(stdout).toContain(`relatch --name etl ${ADVICE}`);
  }
});

test.for(REMEDY_ACTIONS)('the remedy %s is lines that each end in a command which the CLI accepts', async (action) => {
  const subject = {
    dag: 'orders',
    runId: '2026-03-01T00:00:00Z',
    task: 'load',
    from: '2026-03-01',
    to: '2026-03-02',
  };
  const text = textWithCommands('relatch --local', { message: 'Stuck.', remedies: [remedy('Do', action, subject)] });

  for (const line of text.split('\n')) {
    const [, command] = line.split(': relatch ');
    expect(command, 'nothing that a shell reads as more than a word').toMatch(/^[\w :-]+$/);
    await expectAccepted(command.split(' '));
  }
});

test.each([
  ['dag', 'times out at'],
  ['data', 'times out at'],
  ['retry_delay', 'until'],
])('a wait for %s says "%s" before its message, which may end in a command', (reason, words) => {
  const waiting = { reason, message: 'To go on: relatch resume up', until: '2026-03-02T00:00:00Z' };
  const tasks = { wait: { state: 'running', attempts: [], waiting } };
  const run = { dag: 'down', runId: '2026-03-01T00:00:00Z', key: null, state: 'running', params: {}, tasks };

  for (const text of [runText(run), runProgress(run).at(-1).text]) {
    expect(text.slice(text.indexOf('Waiting'))).toBe(`Waiting (${words} ${waiting.until}): ${waiting.message}`);
  }
});

test('the list of pools gives whole commands that free the slot of a job that nobody follows', async () => {
  const holder = { dag: 'orders', runId: '2026-03-01T00:00:00Z', task: 'load', since: 'noon', followed: false };
  const found = [{ name: 'warehouse', size: 1, holders: [holder], waiters: [], moreWaiters: 0 }];
  const result = vi.fn();

  await pools({ connected: async () => found, command: () => 'relatch', output: { result } });

  expect(result.mock.lastCall[1].match(/relatch .*/g)).toEqual(
    ['succeeded', 'failed'].map((state) => `relatch mark orders ${holder.runId} load ${state}`),
  );
});

async function expectAccepted(words) {
  const reached = new Error('The command was reached.');
  const program = buildProgram({ options: {} }).hook('preSubcommand', (_, command) => {
    for (const each of [command, ...command.commands])
      if (each.commands.length === 0) each.action(() => Promise.reject(reached));
  });

  await expect(program.parseAsync(words, { from: 'user' })).rejects.toBe(reached);
}
