import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from 'vitest';
import { dag, dbtCore, noop, runContainer, runPython } from '../../lib/index.js';
import { assembly } from '../support/world.js';
import { date, folderWith, realWorld, until } from './support.js';
import { pathWith } from './tools.js';

// dbt, Docker and Airflow. conda-forge has no adapter for dbt, and CI has no Docker engine, so those two are also scripted.

const project = folderWith({
  'dbt_project.yml': 'name: shop\nprofile: shop\n',
  'profiles.yml':
    'shop:\n  target: dev\n  outputs:\n    dev:\n      type: snowflake\n      password: "{{ env_var(\'DBT_ENV_SECRET_PASSWORD\') }}"\n',
  'models/a.sql': 'select 1',
  'target/run_results.json': '{"results": [{"unique_id": "model.shop.stale", "status": "error"}]}',
});
const scripted = folderWith({
  dbt: `#!/usr/bin/env python3
import json, os, signal, sys, time
os.makedirs(os.environ["DBT_TARGET_PATH"])
def results(*nodes):
    with open(os.environ["DBT_TARGET_PATH"] + "/run_results.json", "w") as file:
        json.dump({"results": [{"unique_id": id, "status": status, "message": "Database Error", "compiled_code": "select 1"} for id, status in nodes]}, file)
selected = sys.argv[-1]
if selected == "slow":
    try:
        print("running")
        time.sleep(600)
    except KeyboardInterrupt:
        time.sleep(1)
        print("query cancelled")
        sys.exit(2)
results(*{"good": [("model.a", "success"), ("test.a", "pass")], "bad": [("model.a", "error")], "none": []}[selected])
sys.exit(selected == "bad")
`,
  docker: `#!/bin/sh
echo "$1" >> "$(dirname "$0")/calls"
[ "$1" = run ] || exit 0
echo "$@" "$TOKEN" "$DAY" | sed 's/relatch-[0-9a-f-]*/NAME/'
echo running
case "$*" in *slow) trap '' TERM; exec sleep 600 ;; *bad) exit 3 ;; esac
`,
});
const stopped = folderWith({ docker: '#!/bin/sh\nexit 1\n' });

const recipe = /```python\n(# hooks\.py\n.*?)```/s.exec(readFileSync('docs/tasks/python.md', 'utf8'))?.[1] ?? '';
const airflow = folderWith({
  'hooks.py': recipe,
  'verdicts.py': `from airflow.exceptions import AirflowFailException, AirflowSkipException
class Hopeless(AirflowFailException): pass
def skip(): raise AirflowSkipException("no new file")
def fail(): raise Hopeless("wrong key")
`,
});
const withParam = (id, work) => dag(id, { params: { which: '' }, tasks: { work } });
const folder = assembly({
  dags: [
    withParam(
      'dbt',
      dbtCore({ project, select: '{{ params.which }}', secrets: { DBT_ENV_SECRET_PASSWORD: 'vendor.token' } }),
    ),
    dag('flags', {
      tasks: {
        work: dbtCore({
          project,
          command: 'dbt run',
          select: ['a', 'tag:b c'],
          exclude: 'd',
          vars: { day: '{{ ds }}', text: "it's" },
          target: 'dev',
          fullRefresh: true,
          args: ['--threads', 2],
          secrets: { DBT_ENV_SECRET_PASSWORD: 'vendor.token' },
        }),
      },
    }),
    dag('deps', { tasks: { work: dbtCore({ project, command: 'deps' }) } }),
    withParam(
      'image',
      runContainer({
        image: 'team/work:1',
        command: ['{{ params.which }}'],
        environment: { DAY: '{{ ds }}' },
        secrets: { TOKEN: 'vendor.token' },
      }),
    ),
    ...['find_host', 'say_day'].map((name) =>
      dag(name, {
        tasks: {
          work: runPython({
            entry: join(airflow, 'hooks.py'),
            function: name,
            secrets: { AIRFLOW_CONN_WAREHOUSE: 'warehouse' },
          }),
        },
      }),
    ),
    ...['skip', 'fail'].map((name) =>
      dag(name, {
        tasks: {
          work: runPython({ entry: join(airflow, 'verdicts.py'), function: name, retries: 2, retryDelaySeconds: 0 }),
          next: noop({ after: ['work'] }),
        },
      }),
    ),
  ],
});

function worldWith(path) {
  process.env.PATH = path;
  const warehouse = { conn_type: 'generic', host: 'db.example.com', login: 'loader', password: 'canary-password' };
  return realWorld(folder, { vendor: { token: 'canary-token' }, warehouse });
}
afterEach(() => {
  process.env.PATH = pathWith('python');
});

describe('the real dbt', () => {
  test('takes every flag, reads the profile and its secret, and gets as far as the adapter', async () => {
    const world = await worldWith(pathWith('dbt'));
    expect((await world.work('flags')).error.message).toMatch(
      /^dbt exited with code 2.*Could not find adapter type snowflake/s,
    );
    expect((await until(() => world.engine.messages[0])).email).not.toContain('adapter');
  });

  test('succeeds with a command that needs no adapter', async () => {
    expect(await (await worldWith(pathWith('dbt'))).work('deps')).toMatchObject({ state: 'succeeded', output: {} });
  });

  test('is named if it is missing', async () => {
    const { error } = await (await worldWith(pathWith('python'))).work('dbt', { which: 'a' });
    expect(error).toMatchObject({ name: 'ProgramMissing', message: expect.stringContaining('names your adapter') });
  });
});

describe('a scripted dbt', () => {
  const path = `${scripted}:${pathWith('python')}`;

  test.each([
    ['good', { state: 'succeeded', output: { counts: { success: 1, pass: 1, error: 0 }, failedModels: [] } }],
    [
      'bad',
      { output: { failedModels: ['model.a'] }, error: { message: 'dbt exited with code 1.\nmodel.a: Database Error' } },
    ],
    ['none', { error: { name: 'NothingSelected' } }],
  ])('with the selection %s', async (which, expected) => {
    expect(await (await worldWith(path)).work('dbt', { which })).toMatchObject(expected);
  });

  test('is interrupted once by a cancel, and has time to cancel its query', async () => {
    const world = await worldWith(path);
    await world.begin('dbt', { which: 'slow' });
    await world.says('dbt', 'running');
    await world.client.call('cancel', { dag: 'dbt', date });

    expect((await world.ended('dbt')).state).toBe('cancelled');
    expect(await world.log('dbt')).toEqual(['running', 'query cancelled']);
  });
});

describe('a scripted Docker', () => {
  const path = `${scripted}:${pathWith('python')}`;

  test('gets values through its environment, and gives the exit code', async () => {
    const world = await worldWith(path);
    expect(await world.work('image', { which: 'bad' })).toMatchObject({ state: 'failed', output: { exitCode: 3 } });
    expect((await world.log('image'))[0]).toBe(
      'run --rm --init --name NAME --env=DAY --env=TOKEN -- team/work:1 bad [secret] 2026-03-01',
    );
  });

  test('is told to remove a container that outlasts a cancel', async () => {
    const world = await worldWith(path);
    await world.begin('image', { which: 'slow' });
    await world.says('image', 'running');
    await world.client.call('cancel', { dag: 'image', date });

    expect((await world.ended('image')).state).toBe('cancelled');
    expect(readFileSync(join(scripted, 'calls'), 'utf8')).toMatch(/run\nrm\n$/);
  });

  test('is asked for if it does not run', async () => {
    const { error } = await (await worldWith(`${stopped}:${pathWith('python')}`)).work('image', { which: 'a' });
    expect(error.message).toContain('needs Docker locally');
  });
});

test("the manual's recipe keeps a hook and an operator of the real Airflow, with no database", async () => {
  const world = await worldWith(pathWith('airflow'));

  expect(await world.work('find_host')).toMatchObject({
    error: null,
    output: { host: 'db.example.com', login: 'loader' },
  });
  expect(await world.work('say_day')).toMatchObject({ error: null, output: { result: 'loading 2026-03-01' } });
});

test("the real Airflow's exceptions skip a task or fail it, with no retry", async () => {
  const world = await worldWith(pathWith('airflow'));
  const runOf = (dag) => world.client.call('run', { dag, date });

  expect(await world.work('skip')).toMatchObject({
    state: 'skipped',
    error: null,
    skippedBecause: 'The code raised AirflowSkipException: no new file',
    attempts: [{ number: 1 }],
  });
  const { execution } = await runOf('skip');
  expect(await runOf('skip')).toMatchObject({ state: 'succeeded', tasks: { next: { state: 'skipped' } } });
  await world.begin('skip');
  await until(() => runOf('skip').then((run) => run.execution !== execution && run.state === 'succeeded'));
  expect((await runOf('skip')).tasks.work).toMatchObject({ state: 'skipped', attempts: [{ number: 1 }] });
  expect(await world.work('fail')).toMatchObject({
    state: 'failed',
    error: { name: 'Hopeless', message: expect.stringContaining('wrong key') },
    attempts: [{ number: 1 }],
  });
});
