import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Template } from 'aws-cdk-lib/assertions';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runDag, StepFunctionsStandIn } from '../../lib/testing/index.js';
import { resourcesOf } from '../support/apps.js';
import { aslErrors } from '../support/definitions.js';
import { pages, saveSamples } from './pages.js';

test('the machines around Batch, Athena and EMR are valid, wait for their jobs and get the day', {
  tags: 'long',
}, async () => {
  mkdirSync('cdk.out', { recursive: true });
  const folder = mkdtempSync(resolve('cdk.out', 'example-'));
  vi.stubEnv('CDK_OUTDIR', join(folder, 'out'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  saveSamples(pages['docs/tasks/step-functions.md'], folder, (code) =>
    code.replace("'relatch'", "'../../lib/index.js'"),
  );
  const { services, stack } = await import(join(folder, 'services.ts'));

  const definitions = resourcesOf(Template.fromStack(stack).toJSON(), 'StepFunctions::StateMachine')
    .flatMap(({ Properties }) => Properties.DefinitionString ?? [])
    .map((joined) => JSON.parse(joined['Fn::Join'][1].map((part) => (part.Ref ? 'aws' : part)).join('')));
  expect(definitions.flatMap(aslErrors)).toEqual([]);
  expect(definitions.map(({ States, StartAt }) => States[StartAt].Resource.split(':::')[1])).toEqual([
    'batch:submitJob.sync',
    'athena:startQueryExecution.sync',
    'elasticmapreduce:addStep.sync',
  ]);

  const stepFunctions = await StepFunctionsStandIn.start();
  onTestFinished(() => stepFunctions.close());
  expect((await runDag(services, { date: '2026-03-01', stepFunctions })).state).toBe('succeeded');
  expect(stepFunctions.jobs.map(({ request }) => JSON.parse(request.input))).toEqual([
    { day: '2026-03-01' },
    { day: '2026-03-01' },
    { args: ['spark-submit', 's3://jobs/score.py', '2026-03-01'] },
  ]);
});
