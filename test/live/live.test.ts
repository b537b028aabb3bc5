import { expect, onTestFinished, test } from 'vitest';
import { virtualClock } from '../connectors/harness.js';
import { report } from './report.js';
import { startStandIns } from './stand-ins.js';

async function reported(change = (_env, _standIns) => {}, seconds = 30) {
  const { now, advance } = virtualClock();
  const { env, standIns, close } = await startStandIns({ now, plan: () => ({ seconds }) });
  onTestFinished(close);
  change(env, standIns);
  const lines = [];
  const allHeld = await report(env, (line) => lines.push(line), { time: { now, sleep: advance }, quietSeconds: 60 });
  return { allHeld, standIns, lines, notHeld: lines.filter((line) => !line.includes(' held ')) };
}

test('every assumption holds at the stand-ins, with two jobs each', async () => {
  const { allHeld, notHeld, standIns } = await reported();
  expect([allHeld, notHeld]).toEqual([true, []]);
  for (const [name, { jobs }] of Object.entries(standIns)) {
    expect(jobs.map(({ state }) => state)).toEqual(['succeeded', name === 'fivetran' ? 'succeeded' : 'cancelled']);
  }
});

test('a vendor that behaves otherwise, and a wrong secret, are reported without that secret', async () => {
  const { allHeld, notHeld, lines } = await reported((env, { dbt, fivetran }) => {
    env.RELATCH_CREDENTIALS_AIRBYTE = '{"token": hunter2}';
    dbt.behaviour.listLagSeconds = 600;
    fivetran.behaviour.history = false;
  });
  expect(allHeld).toBe(false);
  expect(notHeld).toEqual([
    expect.stringMatching(/^airbyte +FAILED .*is not JSON/),
    expect.stringMatching(/^dbt +FAILED +A job whose reply was lost/),
    expect.stringMatching(/^fivetran +untested +The sync history/),
  ]);
  expect(lines.join()).not.toContain('hunter2');
});

test('a job that is over at once leaves the cancel untested', async () => {
  const { allHeld, notHeld } = await reported(undefined, 0);
  expect([allHeld, notHeld]).toEqual([true, Array(5).fill(expect.stringContaining('over too soon'))]);
});

test('with secrets but no jobs, nobody is called', async () => {
  const { allHeld, lines, standIns } = await reported((env) => {
    for (const name of Object.keys(env)) if (name.includes('LIVE')) delete env[name];
  });
  expect([allHeld, lines.at(-1)]).toEqual([true, expect.stringContaining('nobody was called')]);
  expect(Object.values(standIns).flatMap(({ requests }) => requests)).toEqual([]);
});
