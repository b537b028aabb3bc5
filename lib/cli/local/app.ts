import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { jsonObject } from '../../model/format/common.js';
import { CommandError } from '../errors.js';
import type { Output } from '../output.js';
import { readSettings } from '../settings-file.js';
import { appCommand } from './app-command.js';
import { appFailure } from './app-failure.js';

const settingsSchema = z.object({ app: z.string().optional(), context: jsonObject.optional() });

/** The app runs for an account that does not exist, and an AWS call that it makes gets no further than loopback. */
const OFFLINE = {
  AWS_PROFILE: undefined,
  AWS_SESSION_TOKEN: undefined,
  AWS_ACCESS_KEY_ID: 'local',
  AWS_SECRET_ACCESS_KEY: 'local',
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
  AWS_EC2_METADATA_DISABLED: 'true',
  CDK_DEFAULT_ACCOUNT: '123456789012',
  CDK_DEFAULT_REGION: 'us-east-1',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  CDK_DISABLE_VERSION_CHECK: '1',
  // The CDK's own check of the template takes seconds, and matters only to a deployment.
  CDK_VALIDATION: 'false',
};

/** The given app, else that of cdk.json. */
export function findApp(given: string | undefined): string | undefined {
  return given ?? readSettings('cdk.json', settingsSchema).app;
}

export function noApp(): CommandError {
  return new CommandError(
    'NoApp',
    'There is no app to run: this folder has no cdk.json that names one. Give --app, or make one with "relatch init".',
  );
}

/** Gives the app's cloud assembly. An app is a command, a source file or an assembly's folder. */
export async function synthesize(
  given: string | undefined,
  outDir: string,
  output: Output,
  account?: { id: string; region: string },
): Promise<string> {
  const app = findApp(given);
  if (!app) throw noApp();
  if (existsSync(app) && statSync(app).isDirectory()) return resolve(app);

  const context = {
    ...readSettings('cdk.context.json', jsonObject),
    ...readSettings('cdk.json', settingsSchema).context,
    // The engine runs none of the app's own assets, whose bundling may need Docker.
    'aws:cdk:bundling-stacks': [],
  };
  const place = account && { CDK_DEFAULT_ACCOUNT: account.id, CDK_DEFAULT_REGION: account.region };
  const child = spawn(appCommand(app), {
    shell: true,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: {
      ...process.env,
      ...OFFLINE,
      ...place,
      CDK_OUTDIR: resolve(outDir),
      CDK_CONTEXT_JSON: JSON.stringify(context),
    },
  });
  const [printed, complaints, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  if (printed.trim()) output.note(printed.trimEnd());
  if (code !== 0) throw appFailure(app, complaints);
  if (complaints.trim()) output.note(complaints.trimEnd());
  if (existsSync(join(outDir, 'manifest.json'))) return resolve(outDir);
  throw new CommandError(
    'AppFailed',
    `The app "${app}" synthesized nothing. It must make an App of aws-cdk-lib, without an outdir of its own.`,
  );
}
