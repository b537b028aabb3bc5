import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadDeployment } from '../../lib/local/template/deployment.js';
import { DAG_IDS_FILE, dagFile } from '../../lib/model/dag/manifest.js';
import { dagOf, range } from '../support/graphs.js';
import { assembly, startWorld } from '../support/world.js';

const app = assembly({
  dags: [dagOf('usual', 3, 'chain'), dagOf('tenfold', 30, 'chain'), dagOf('large', 200, 'chain')],
});

const total = (counts) => Object.values(counts).reduce((sum, n) => sum + (typeof n === 'number' ? n : total(n)), 0);

test('ten times the tasks take no more than ten times the steps, calls and logging', { tags: 'long' }, async () => {
  const world = await startWorld(app);
  // Unlike seconds, these counts are the same on any machine.
  const workSoFar = async (dag) => {
    expect((await world.run(dag, { date: '2026-03-01' })).state).toBe('succeeded');
    const { transitions, invocations, calls, fetches, logBytes } = world.engine.counters;
    return { transitions: total(transitions), invocations: total(invocations), calls: total(calls), fetches, logBytes };
  };

  const [usual, both] = [await workSoFar('usual'), await workSoFar('tenfold')];

  for (const [what, count] of Object.entries(usual)) expect(both[what] - count, what).toBeLessThanOrEqual(10 * count);
});

test("a task's DynamoDB units do not grow with its dag", async () => {
  const world = await startWorld(app, { random: () => 0.5, snowflake: { plan: () => ({ seconds: 10 }) } });
  const { counters } = world.engine;
  // From the start of one task's job to the start of the next.
  const unitsOfSecondTask = async (dag) => {
    const before = world.snowflake.jobs.length;
    const unitsAtJob = async (number) => {
      await world.clock.runUntil(() => world.snowflake.jobs.length === before + number);
      return [counters.readUnits, counters.writeUnits];
    };
    const execution = await world.start(dag, { date: '2026-03-01' });
    const [[reads, writes], [laterReads, laterWrites]] = [await unitsAtJob(2), await unitsAtJob(3)];
    await world.stop(execution);
    await world.over(dag, '2026-03-01');
    return { reads: laterReads - reads, writes: laterWrites - writes };
  };

  expect(await unitsOfSecondTask('large')).toEqual(await unitsOfSecondTask('usual'));
});

const polled = dagOf('polled', 2, 'chain');
const others = range(20).map((n) => dagOf(`other${n}`, 2, 'chain', { schedule: '@daily' }));
const [alone, crowded] = [assembly({ dags: [polled] }), assembly({ dags: [polled, ...others] })];

test("a poll reads the same bytes however many dags are deployed: it needs no other dag's file, nor their list", async () => {
  const jobFunction = (folder) =>
    loadDeployment(folder, undefined, () => undefined).functions.find(({ name }) => name.endsWith('-job'));
  const unread = [DAG_IDS_FILE, ...others.map(({ id }) => dagFile(id))];
  const loadedBy = ({ codeDir, variables }) => ({
    variables,
    files: readdirSync(codeDir)
      .filter((file) => !unread.includes(file))
      .map((file) => [file, statSync(join(codeDir, file)).size]),
  });
  expect(loadedBy(jobFunction(crowded))).toEqual(loadedBy(jobFunction(alone)));

  const { codeDir } = jobFunction(crowded);
  for (const file of unread) writeFileSync(join(codeDir, file), 'Reading this would throw.');
  const world = await startWorld(crowded, { snowflake: { plan: () => ({ seconds: 100 }) } });
  expect((await world.run('polled', { date: '2026-03-01' })).state).toBe('succeeded');
});
