import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { afterAll, onTestFinished } from 'vitest';
import { Relatch, type RelatchProps } from '../../lib/index.js';

function temporaryApp(cleanUpWith, context?) {
  const outdir = mkdtempSync(join(tmpdir(), 'relatch-'));
  cleanUpWith(() => rmSync(outdir, { recursive: true, force: true }));
  return new App({ outdir, context, analyticsReporting: false, stackTraces: false, treeMetadata: false });
}

/** An empty app for the length of one test. */
export const testApp = (context?) => temporaryApp(onTestFinished, context);

/** Like `assembly`, for props that refer to other things in the stack. Call it at the top level. */
export function synthesizeApp(propsFor: (stack: Stack) => RelatchProps): string {
  const app = fileApp();
  const stack = new Stack(app, 'Test');
  new Relatch(stack, 'Relatch', propsFor(stack));
  return app.synth().directory;
}

/** A stack's resources of one type, such as `Lambda::Function`, each with its logical id. */
export function resourcesOf(template, type: string) {
  return Object.entries(template.Resources)
    .filter(([, { Type }]) => Type === `AWS::${type}`)
    .map(([id, resource]) => ({ id, ...resource }));
}

/** An app for the length of a test file. Call it at the top level. */
export const fileApp = (context?) => temporaryApp(afterAll, context);
