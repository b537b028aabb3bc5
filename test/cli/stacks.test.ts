import { expect, test } from 'vitest';
import { scratchFolder, until } from './support/command.js';
import { localProjects } from './support/local.js';

const project = localProjects('stages-app.mjs');
const stagesOf = ({ jobs }) => jobs.map(({ request }) => request.job_parameters.stage);

test('--stack chooses among stacks whose Relatches have one name, and each keeps its own runs', {
  tags: 'long',
}, async () => {
  const { relatch, databricks } = await project();
  const run = (...flags) => relatch('run orders --date 2026-03-01 --json', ...flags);

  expect((await run()).json.error.message).toMatch(/more than one Relatch.*--stack Blue\/Data.*--stack Dev/s);
  for (const stack of ['Dev', 'Prod', 'Dev']) expect((await run('--stack', stack)).code).toBe(0);

  expect(stagesOf(databricks)).toEqual(['dev', 'prod']);
});

test("stacks with one name in CloudFormation never take each other's runs for their own", {
  tags: 'long',
}, async () => {
  const { relatch, databricks } = await project();
  const run = (...flags) => relatch('run orders --date 2026-03-01 --json', ...flags);

  expect((await run('--stack', 'Blue/Data')).code).toBe(0);
  expect((await run('--stack', 'Green/Data')).json.error.message).toMatch(/runs of stack Blue\/Data.*--state/);
  expect((await run('--stack', 'Green/Data', '--state', scratchFolder())).code).toBe(0);

  expect(stagesOf(databricks)).toEqual(['blue', 'green']);
});

test("a command for one stack does not use another's engine", { tags: 'long' }, async () => {
  const { start, relatch } = await project();
  const dev = start('--stack Dev dev');
  await until(() => dev.seen.stdout);

  expect((await relatch('--stack Prod run orders --json')).json.error.message).toMatch(/stack "Dev", not "Prod"/);
  expect((await relatch('--stack Dev dags')).code).toBe(0);
});
