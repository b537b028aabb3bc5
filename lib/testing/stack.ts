import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { RelatchClient, type RunRequest } from '../client/client.js';
import { Relatch, type RelatchProps } from '../constructs/relatch.js';
import type { VirtualClock } from '../local/clock.js';
import { type EngineOptions, startEngine } from '../local/engine.js';
import type { RunDocument } from '../model/documents.js';
import { own } from '../model/json.js';
import type { Dag } from '../model/manifest.js';
import { isOver } from '../model/run.js';

export interface RunDagOptions extends Pick<RunRequest, 'date' | 'params'>, Pick<RelatchProps, 'vars' | 'connectors'> {
  /**
   * Each secret by its name, such as `{ airbyte: standIn.credentials }`.
   * @default none
   */
  credentials?: Record<string, object>;
  /**
   * With a virtual clock, waits take no time. Give the stand-ins the same one: `now: () => clock.now()`.
   * @default real time
   */
  clock?: VirtualClock;
}

/** Synthesizes a Relatch, and whatever `more` adds to its stack, into a new folder that the caller removes. */
export function synthesize(props: RelatchProps, more?: (stack: Stack) => void): string {
  const outdir = mkdtempSync(join(tmpdir(), 'relatch-'));
  const app = new App({ outdir, analyticsReporting: false, stackTraces: false, treeMetadata: false });
  const stack = new Stack(app, 'Test');
  try {
    more?.(stack);
    new Relatch(stack, 'Relatch', props);
    app.synth();
  } catch (error) {
    rmSync(outdir, { recursive: true, force: true });
    throw error;
  }
  return outdir;
}

export function secretsFrom(credentials: Record<string, object>): EngineOptions['secrets'] {
  return (id) => JSON.stringify(own(credentials, id.slice(id.lastIndexOf('/') + 1)));
}

/** Runs a dag to its end on the embedded engine, with the real state machines and handlers, and gives its document. */
export async function runDag(dag: Dag, options: RunDagOptions = {}): Promise<RunDocument> {
  const { date, params, vars, connectors, credentials = {}, clock } = options;
  const assemblyDir = synthesize({ dags: [dag], vars, connectors });
  const cleanUp: (() => unknown)[] = [() => rmSync(assemblyDir, { recursive: true, force: true })];
  try {
    const engine = await startEngine({ assemblyDir, clock, secrets: secretsFrom(credentials) });
    const client = new RelatchClient(engine.name, engine.clientConfig);
    cleanUp.unshift(
      () => client.close(),
      () => engine.close(),
    );
    const start = await client.planStart(dag.id, { date, params });
    await client.startRun(start);
    await clock?.runUntil(async () => isOver((await client.run(dag.id, start.logicalDate)).state));
    return await client.followRun(start);
  } finally {
    for (const step of cleanUp) await step();
  }
}
