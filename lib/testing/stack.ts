import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SFNClient, StartExecutionCommand } from '@aws-sdk/client-sfn';
import { App, Stack, Token } from 'aws-cdk-lib';
import { RelatchClient } from '../client/client.js';
import { sampleName } from '../connectors/s3/sample-name.js';
import { bucketNameOf, patternForAnyDeployment } from '../constructs/events/patterns.js';
import { s3OptionsOf } from '../constructs/events/start-on.js';
import type { RelatchProps } from '../constructs/props.js';
import { Relatch } from '../constructs/relatch.js';
import { type Engine, type EngineOptions, startEngine } from '../local/engine.js';
import type { Dag } from '../model/dag/manifest.js';
import type { StartSource } from '../model/events/sources.js';
import type { RunRequest } from '../model/format/inputs.js';
import { own } from '../model/json.js';
import type { RunDocument } from '../model/run/documents.js';
import { runWithCommands } from '../model/run/documents.js';
import type { RunStart } from '../operations/start.js';

/** Synthesizes a Relatch, and whatever `more` adds to its stack, into a new folder that the caller removes. */
export function synthesize(props: RelatchProps, more?: (stack: Stack) => void): string {
  const outdir = mkdtempSync(join(tmpdir(), 'relatch-'));
  // Nothing here is deployed, so no requirements are installed for Lambda.
  const context = { 'aws:cdk:bundling-stacks': [] };
  const app = new App({ outdir, context, analyticsReporting: false, stackTraces: false, treeMetadata: false });
  const stack = new Stack(app, 'Test');
  try {
    more?.(stack);
    new Relatch(stack, 'Relatch', props);
    // The CDK's template validator takes seconds to load, and this template is never deployed.
    withVariable('CDK_VALIDATION', 'false', () => app.synth());
  } catch (error) {
    rmSync(outdir, { recursive: true, force: true });
    throw error;
  }
  return outdir;
}

/** The dag with no tie to the CDK app whose constructs its tasks name: samples for their values, and no grants. */
export function apartFromItsApp(dag: Dag): Dag {
  const tasks = dag.tasks.map((task) => {
    const samples = Object.entries(task.values?.() ?? {}).map(([name, { sample }]) => [
      name,
      { value: sample, sample },
    ]);
    const home = task.home?.();
    const image = home?.image && Token.isUnresolved(home.image) ? undefined : home?.image;
    const untied = { ...task, home: home && (() => ({ ...home, image, role: undefined })) };
    return task.values ? { ...untied, grants: undefined, values: () => Object.fromEntries(samples) } : task;
  });
  return { ...dag, tasks, startOn: dag.startOn?.map(sourceApartFromItsApp) };
}

function sourceApartFromItsApp(source: StartSource): StartSource {
  if (source.kind === 'event') {
    const pattern = patternForAnyDeployment(source);
    return { ...source, given: () => ({ pattern }) };
  }
  const options = s3OptionsOf(source);
  const name = bucketNameOf(options);
  const bucket = typeof options.bucket !== 'string' && Token.isUnresolved(name) ? sampleName(options.bucket) : name;
  return { ...source, given: () => ({ bucket, enableEvents: false }) };
}

export function secretsFrom(credentials: Record<string, object | string>): EngineOptions['secrets'] {
  return (id) => {
    const secret = own(credentials, id.slice(id.lastIndexOf('/') + 1));
    return typeof secret === 'string' ? secret : JSON.stringify(secret);
  };
}

/** A synthesized Relatch on the embedded engine. */
export interface TestStack {
  engine: Engine;
  client: RelatchClient;
  /** Starts a dag's execution, and waits for nothing that it does. */
  start(dag: string, request: RunRequest): Promise<RunStart>;
  /** Whether every execution has closed. */
  isIdle(): boolean;
  close(): Promise<void>;
}

export async function openStack(options: EngineOptions): Promise<TestStack> {
  const engine = await startEngine(options);
  const config = engine.clientConfig;
  // Each new SDK client would warn that later releases drop Node 20.
  const [client, states] = withVariable(
    'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED',
    'true',
    () => [new RelatchClient(engine.name, config), new SFNClient(config)] as const,
  );
  return {
    engine,
    client,
    async start(dag, request) {
      const start = await client.call('planStart', { dag, ...request });
      const { machineArn: stateMachineArn, executionName: name } = start;
      await states.send(new StartExecutionCommand({ stateMachineArn, name, input: JSON.stringify(start.input) }));
      return start;
    },
    isIdle: () => engine.executions().every(({ status }) => status !== 'RUNNING'),
    close() {
      client.close();
      states.destroy();
      return engine.close();
    },
  };
}

/** Sets a variable that the user has not, for as long as `work` takes. */
function withVariable<T>(name: string, value: string, work: () => T): T {
  if (process.env[name] !== undefined) return work();
  process.env[name] = value;
  try {
    return work();
  } finally {
    delete process.env[name];
  }
}

/** A run as `relatch show --json` gives it. */
export async function readRun({ client }: Pick<TestStack, 'client'>, dag: string, date: string): Promise<RunDocument> {
  return runWithCommands('relatch', await client.call('run', { dag, date }));
}
