import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { dag, runPython, runShell } from '../../lib/index.js';
import { Hider } from '../../lib/model/hiding.js';
import { rawTable } from '../support/items.js';
import { QUOTED_SECRETS } from '../support/quoted-secrets.js';
import { assembly } from '../support/world.js';
import { date, folderWith, isAlive, realWorld, until, wheels } from './support.js';
import { pathWith } from './tools.js';

process.env.UV_FIND_LINKS = wheels();
process.env.SHELL_SECRET = 'leaked';

const entry = new URL('./project/functions.py', import.meta.url);
const usesTiny = 'import tiny\ndef main():\n    return tiny.VERSION\n';
const pyproject = (needs) =>
  `[project]\nname = "work"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["${needs}"]\n`;
const projects = folderWith({
  'inline/work.py': `# /// script\n# requires-python = ">=3.9"\n# dependencies = ["tiny"]\n# ///\n${usesTiny}`,
  'listed/work.py': usesTiny,
  'listed/requirements.txt': 'tiny==1.0\r\n',
  'listed/pyproject.toml': '[project]\nname = "work"\n',
  'project/work.py': usesTiny,
  'project/pyproject.toml': pyproject('tiny'),
  'absent/work.py': usesTiny,
  'absent/requirements.txt': 'no-such-package',
  'syntax/work.py': 'def main(:\n',
  'package/__init__.py': '',
  'package/sibling.py': 'VALUE = 7',
  'package/work.py': 'from .sibling import VALUE\ndef main():\n    return VALUE\n',
  'shadows/work.py': 'import launch\ndef main():\n    return launch.MINE\n',
  'shadows/launch.py': 'MINE = True',
});
const one = (id, work, more?) => dag(id, { tasks: { work }, ...more });
const calling = (name, more?) => one(name, runPython({ entry, function: name, ...more }));
const secrets = { TOKEN: 'vendor.token', WHOLE: 'database' };
const FUNCTIONS =
  'values nothing generated awaited megabytes too_large raises not_json not_a_number exits exits_with_2 exhausts is_killed variables spawns absent_function leaves_a_daemon fails_beside_a_thread returns_before_a_thread decorated same_keys spread'.split(
    ' ',
  );
const folder = assembly({
  dags: [
    calling('main', { input: { number: 21 } }),
    one('onLambda', runPython({ entry, input: { number: 21 }, runOn: 'lambda' })),
    ...FUNCTIONS.map((name) => calling(name, { retries: /json|number|large/.test(name) ? 1 : 0 })),
    calling('needs', { input: { dya: 1 } }),
    calling('prints_secrets', { secrets }),
    one('secretsOnLambda', runPython({ entry, function: 'prints_secrets', secrets, runOn: 'lambda' })),
    calling('returns_secret', { secrets }),
    one('timed', runPython({ entry, function: 'spawns', timeoutSeconds: 2, runOn: 'lambda' })),
    ...'inline listed project absent syntax package shadows'
      .split(' ')
      .map((name) => one(name, runPython({ entry: join(projects, name, 'work.py') }))),
    one(
      'shell',
      runShell({
        command: 'echo "$VALUE"\r\ncat data.txt\r\necho {{ ds }}; echo; echo late >&2',
        project: new URL('.', entry),
        environment: { VALUE: '{{ params.value }}' },
      }),
      { params: { value: '' } },
    ),
    one('pipe', runShell({ command: 'echo first; (exit 3) | cat; echo never', retries: 1, retryDelaySeconds: 0 })),
    one('background', runShell({ command: 'sleep 600 & echo $!' })),
  ],
});

function withPath(path) {
  process.env.PATH = path;
  onTestFinished(() => {
    process.env.PATH = pathWith('python');
  });
}

test.each([
  ['main', 'python'],
  ['onLambda', 'python'],
  ['main', 'python39'],
])('%s under %s gets its arguments and its project, and its lines are kept', async (id, tool) => {
  withPath(pathWith(tool));
  const world = await realWorld(folder);
  expect((await world.work(id)).output).toEqual({
    doubled: 42,
    file: 'shipped',
    day: '2026-03-01',
    at: '2026-03-01T00:00:00+00:00',
  });
  expect((await world.log(id)).sort()).toEqual(['größer ✓', 'on standard error']);
});

test('what Python returns becomes JSON', async () => {
  const world = await realWorld(folder);
  const outputs = await Promise.all(
    ['values', 'nothing', 'generated', 'awaited', 'package', 'shadows'].map(
      async (id) => (await world.work(id)).output,
    ),
  );
  expect(outputs).toEqual([
    {
      order: { day: '2026-03-01', amount: '1.10' },
      at: '2026-03-01T05:00:00+00:00',
      set: [9, 10],
      big: '1152921504606846976',
      id: '00000000-0000-0000-0000-000000000000',
      colour: 'red',
      '2026-03-02': [1, null],
    },
    {},
    { result: [0, 1, 2] },
    { result: 'done' },
    { result: 7 },
    { result: true },
  ]);
  expect((await world.work('megabytes')).output.result).toHaveLength(40_000);
});

test('each failure names its cause, and a function that has returned is not retried', async () => {
  const world = await realWorld(folder);
  const causes = {
    syntax: ['SyntaxError', /work.py", line 1/],
    absent_function: ['FunctionNotFound', /has no function absent_function. It has: main, values/],
    needs: ['WrongArguments', /needs\(day\) cannot be called with the task's input \(dya\)/],
    absent: ['InstallFailed', /requirements.txt could not be installed, so the code did not begin.*no-such-package/s],
    raises: ['KeyError', /^'missing'\nTraceback.*\n {2}File "functions.py", line \d+, in raises/],
    not_json: ['ResultNotJson', /result\['rows'\]\[1\] is a object/],
    not_a_number: ['ResultNotJson', /result is nan/],
    too_large: ['ResultTooLarge', /4194304 bytes/],
    same_keys: ['ResultNotJson', /same as text/],
    fails_beside_a_thread: ['ValueError', /^at once/],
    exits: ['CodeDied', /exited with code 0 before/],
    exits_with_2: ['SystemExit', /^2/],
    exhausts: ['OutOfMemory', /memoryGb/],
    is_killed: ['OutOfMemory', /SIGKILL/],
  };
  for (const [id, [name, message]] of Object.entries(causes)) {
    expect(await world.work(id), id).toMatchObject({
      state: 'failed',
      error: { name, message: expect.stringMatching(message) },
      attempts: [{ number: 1 }],
    });
  }
});

test.each(['inline', 'listed', 'project'])('requirements are installed from %s', async (id) => {
  expect(await (await realWorld(folder)).work(id)).toMatchObject({ error: null, output: { result: 1 } });
});

test.each([
  ['uv', pathWith('python39'), /installed with uv, which is not on the PATH/],
  ['python3', '/nowhere', /needs python3/],
])('a missing %s is named', async (_, path, message) => {
  withPath(path);
  expect((await (await realWorld(folder)).work('listed')).error).toMatchObject({
    name: 'ProgramMissing',
    message: expect.stringMatching(message),
  });
});

test('`**context` gets the context', async () => {
  expect((await (await realWorld(folder)).work('spread')).output).toEqual({ result: '2026-03-01' });
});

test('a decorator may supply arguments, and logging, a progress bar and a lingering thread all show', async () => {
  const world = await realWorld(folder);
  expect((await world.work('decorated')).output).toEqual({ result: ['connection', '2026-03-01'] });
  expect((await world.log('decorated')).sort()).toEqual(['1/2', '2/2', 'informed']);
  expect((await world.work('returns_before_a_thread')).output).toEqual({ result: 5 });
  expect(await world.log('returns_before_a_thread')).toEqual([expect.stringContaining('these threads do: uploader')]);
});

describe('secrets', () => {
  test.each(QUOTED_SECRETS)('%s is hidden in %s', (secret, line) => {
    const script = 'import sys, hiding; print(hiding.Hider({"S": sys.argv[1]}).hide(sys.argv[2]))';
    const hidden = execFileSync('python3', ['-B', '-c', script, secret, line], { cwd: 'launcher', encoding: 'utf8' });
    expect(hidden).toBe(`${new Hider({ S: secret }).hide(line)}\n`);
    expect(hidden).not.toContain('canary');
  });

  const credentials = {
    vendor: { token: 'canary-token', other: 'canary-unnamed' },
    database: 'postgres://me:canary-password@host/db',
  };

  test.each(['prints_secrets', 'secretsOnLambda', 'returns_secret'])(
    '%s: a canary is in no log, error, alert or item',
    async (id) => {
      const world = await realWorld(folder, credentials);
      const { error } = await world.work(id);
      await until(() => world.engine.messages.length > 0);
      const log = await world.log(id);

      expect(error.message).toContain(id === 'returns_secret' ? 'holds the secret in TOKEN' : 'refused [secret]');
      if (id !== 'returns_secret')
        expect(log).toEqual(expect.arrayContaining(['[secret]', 'TOKEN=[secret]', 'WHOLE=[secret]']));
      const { logs, messages } = world.engine;
      expect(JSON.stringify([log.join(''), logs, messages, await rawTable(world.engine).items()])).not.toContain(
        'canary',
      );
    },
  );

  test("a task that names none gets none, and nothing else of the user's shell", async () => {
    const { result } = (await (await realWorld(folder, credentials)).work('variables')).output;
    expect(result).toContain('PATH');
    expect(result.filter((name) => /TOKEN|WHOLE|SHELL_SECRET|CREDENTIALS_VENDOR/.test(name))).toEqual([]);
  });
});

describe('the whole process tree', () => {
  async function spawned(id) {
    const world = await realWorld(folder);
    await world.begin(id);
    await world.says(id, 'ready');
    return { world, pids: (await world.log(id))[0].split(' ').map(Number) };
  }

  test.each(['spawns', 'timed'])('ends with a cancel or a timeout, before the task does: %s', async (id) => {
    const { world, pids } = await spawned(id);
    if (id === 'spawns') await world.client.call('cancel', { dag: id, date });

    expect(await world.ended(id)).toMatchObject(
      id === 'spawns' ? { state: 'cancelled' } : { error: { name: 'TaskTimedOut' } },
    );
    expect(pids.slice(1).filter(isAlive)).toEqual([]);
    expect(await world.log(id)).toContain('tidied');
  });

  test('ends with a launcher that is killed, which is noticed at once', async () => {
    const { world, pids } = await spawned('spawns');
    process.kill(pids[0], 'SIGKILL');

    expect((await world.ended('spawns')).error.name).toBe('CodeDied');
    await until(() => !pids.some(isAlive));
  });

  test('ends with a command that leaves a program behind', async () => {
    const { output } = await (await realWorld(folder)).work('background');
    expect(isAlive(output.lastLine)).toBe(false);
    expect(isAlive((await (await realWorld(folder)).work('leaves_a_daemon')).output.result)).toBe(false);
  });
});

describe('runShell', () => {
  test('a value stays text, and the last line of standard output is the output', async () => {
    const world = await realWorld(folder);
    const value = '"; $(touch x) `id` \'';
    expect((await world.work('shell', { value })).output).toEqual({ exitCode: 0, lastLine: '2026-03-01' });
    expect(await world.log('shell')).toEqual(expect.arrayContaining([value, 'shipped', 'late']));
  });

  test('a failure within a pipe ends the script, and its alert points to the log and quotes none of it', async () => {
    const world = await realWorld(folder);
    expect(await world.work('pipe')).toMatchObject({ output: { exitCode: 3 }, error: { name: 'CommandFailed' } });
    expect([await world.log('pipe', 1), await world.log('pipe', 2)]).toEqual([['first'], ['first']]);
    const { email } = await until(() => world.engine.messages[0]);
    expect(email).toContain(`logs pipe ${date} work`);
    expect(email).not.toContain('first');
  });
});
