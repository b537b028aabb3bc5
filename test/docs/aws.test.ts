import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Template } from 'aws-cdk-lib/assertions';
import { expect, onTestFinished, test, vi } from 'vitest';
import { resourcesOf } from '../support/apps.js';
import { blocks, pages } from './pages.js';

test("the container example's network costs nothing while idle, and its task can pull an image", async () => {
  mkdirSync('cdk.out', { recursive: true });
  const folder = mkdtempSync(resolve('cdk.out', 'example-'));
  vi.stubEnv('CDK_OUTDIR', join(folder, 'out'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [example] = blocks(pages['docs/tasks/aws.md'], 'ts');
  const source = example.replace("'relatch'", "'../../lib/index.js'");
  writeFileSync(join(folder, 'example.ts'), `${source}export { models, stack };`);
  const { models, stack } = await import(join(folder, 'example.ts'));
  const template = Template.fromStack(stack).toJSON();

  expect(['NatGateway', 'EIP', 'VPCEndpoint'].flatMap((type) => resourcesOf(template, `EC2::${type}`))).toEqual([]);
  expect(models.tasks.find(({ id }) => id === 'build').options.assignPublicIp).toBe(true);
});
