import { expect, onTestFinished, test } from 'vitest';
import { logPages } from '../../lib/client/log-pages.js';
import { dag, ecsTask, noop, runContainer } from '../../lib/index.js';
import { EcsStandIn } from '../../lib/testing/index.js';
import { askStandIn } from '../../lib/testing/vendor-calls.js';
import { assembly, startWorld } from '../support/world.js';

// Logs as CloudWatch gives them. test/python and test/cli read those of real processes.

const date = '2026-03-01T00:00:00Z';
const folder = assembly({
  dags: [
    dag('own', {
      tasks: { work: ecsTask({ cluster: 'data', taskDefinition: 'dbt', subnets: ['subnet-1'] }), none: noop() },
    }),
    dag('image', { tasks: { work: runContainer({ image: 'work', secrets: { TOKEN: 'vendor.token' } }) } }),
  ],
});

/** Answers GetLogEvents from these pages, of which some may be empty. At the end it gives back the token that it was sent. */
function cloudWatch(pages, asked = []) {
  return ({ body }) => {
    const input = JSON.parse(body);
    asked.push(input);
    const at = Number(input.nextToken?.slice(2) ?? 0);
    const events = (pages[at] ?? []).map((message) => ({ timestamp: 0, message }));
    return Response.json({ events, nextForwardToken: `f/${Math.min(at + 1, pages.length)}`, nextBackwardToken: 'b/0' });
  };
}

async function linesOf(world, dag, more?) {
  const lines = [];
  for await (const page of logPages(world.client, { dag, date, task: 'work', ...more }))
    lines.push(...page.lines.map(({ text }) => text));
  return lines;
}

test("an ecsTask's lines are read from its container's stream, past empty pages", async () => {
  const world = await startWorld(folder);
  const ecs = await EcsStandIn.start({ now: () => world.clock.now() });
  onTestFinished(() => ecs.close());
  const options = { 'awslogs-group': '/team/dbt', 'awslogs-stream-prefix': 'ecs' };
  const containerDefinitions = [{ name: 'main', logConfiguration: { logDriver: 'awslogs', options } }];
  const asked = [];
  const logs = cloudWatch([['one'], ...Array(8).fill([]), ['two', 'three']], asked);
  world.engine.intercept = (call, forward) => {
    if (call.action === 'DescribeTaskDefinition')
      return Response.json({
        taskDefinition: {
          taskDefinitionArn: 'arn:aws:ecs:us-east-1:123456789012:task-definition/dbt:1',
          containerDefinitions,
        },
      });
    if (call.service === 'logs') return logs(call);
    return call.service === 'ecs' ? askStandIn(ecs, call, world.clock) : forward();
  };
  const { jobId } = (await world.run('own', { date })).tasks.work;

  expect(await linesOf(world, 'own')).toEqual(['one', 'two', 'three']);
  expect(asked[0]).toMatchObject({
    logGroupName: '/team/dbt',
    logStreamName: `ecs/main/${jobId.split('/').at(-1)}`,
    startFromHead: true,
    endTime: expect.any(Number),
  });
  // A definition that is given by name does not say at synthesis where its lines go.
  expect(await world.iam.takeDenials()).toEqual([expect.stringContaining('logs:GetLogEvents')]);
  await expect(linesOf(world, 'own', { attempt: 2 })).rejects.toThrow('has no attempt 2. It has: 1');
  await expect(linesOf(world, 'own', { task: 'none' })).rejects.toThrow('runs no code of yours');
  await expect(linesOf(world, 'own', { task: 'wrok' })).rejects.toThrow('wrok');
});

test("a container's secrets are hidden as its lines are read, and no line is shown if they cannot be", async () => {
  const world = await startWorld(folder, { play: async () => ({ state: 'succeeded', output: {} }) });
  world.credentials.vendor = { token: 'canary/token' };
  const logs = cloudWatch([['got canary/token', 'GET /?key=canary%2Ftoken']]);
  world.engine.intercept = (call, forward) => (call.service === 'logs' ? logs(call) : forward());
  await world.run('image', { date });

  expect(await linesOf(world, 'image')).toEqual(['got [secret]', 'GET /?key=[secret]']);
  delete world.credentials.vendor;
  await expect(linesOf(world, 'image')).rejects.toThrow('secrets must be read to hide them');
});
