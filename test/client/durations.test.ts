import { expect, test } from 'vitest';
import { runText } from '../../lib/cli/run-text.js';
import { airbyteSync, dag, databricksRunNow } from '../../lib/index.js';
import { assembly, CONNECTION, startWorld } from '../support/world.js';

const app = assembly({
  dags: [
    dag('airbyte', { tasks: { job: airbyteSync({ connectionId: CONNECTION }) } }),
    dag('databricks', { tasks: { job: databricksRunNow({ job: '412' }) } }),
  ],
});
const date = '2026-03-01';

test.each(['airbyte', 'databricks'])(
  'a job of %s that ended while nobody followed it took its own time',
  async (id) => {
    const world = await startWorld(app);
    world[id].plan = () => ({ seconds: 21 });
    world.engine.intercept = (call, forward) => (call.kind === 'event' ? undefined : forward());
    await world.start(id, { date });
    for (const { executionArn, status } of world.engine.executions().reverse()) {
      if (status === 'RUNNING') await world.engine.failExecution(executionArn);
    }
    await world.seconds(3600);

    const run = await world.run(id, { date });
    expect(run.tasks.job).toMatchObject({
      decision: 'already_succeeded',
      attempts: [{ endedAt: '2026-06-15T12:00:21Z' }],
    });
    expect(runText(run)).toContain('succeeded after 21s');
    expect((await world.client.runs(id)).runs).toMatchObject([{ seconds: 21 }]);

    const { seconds } = await world.client.run(id, date);
    await world.seconds(3600);
    expect((await world.run(id, { date })).seconds, 'after a start that has nothing to do').toBe(seconds);
  },
);
