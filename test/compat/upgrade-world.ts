import { randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SFNClient, StartExecutionCommand, StopExecutionCommand } from '@aws-sdk/client-sfn';
import { onTestFinished } from 'vitest';
import { AirbyteStandIn, DatabricksStandIn, SnowflakeStandIn } from '../../lib/testing/index.js';
import { secretsFrom } from '../../lib/testing/stack.js';
import { TestClient } from '../support/client.js';
import { importFromRelease } from '../support/releases.js';
import { functionIn, templateIn } from './restore.js';
import { isSlowSubmit, JOB_SECONDS, START } from './upgrade-scene.js';

// The releases' definitions have Parallel states and child executions, which only their own engine can run.

const { startEngine, AwsError } = await importFromRelease(2, 'lib/local/engine.ts');
const { VirtualClock } = await importFromRelease(2, 'lib/local/clock.ts');
const { verdictOn } = await importFromRelease(2, 'test/support/iam.ts');
const { permissionsFor } = await importFromRelease(2, 'test/support/permissions.ts');

/** A release's stack with its schedules running, on which each role has only the rights that it has at that moment. */
export async function startRelease(assemblyDir: string) {
  const clock = new VirtualClock(Date.parse(START));
  const common = { now: () => clock.now(), auth: 'token', plan: () => ({ seconds: JOB_SECONDS }) };
  const vendors = {
    airbyte: await AirbyteStandIn.start(common),
    snowflake: await SnowflakeStandIn.start(common),
    databricks: await DatabricksStandIn.start({ ...common, cancelSeconds: 60 }),
  };
  const credentials = Object.fromEntries(Object.entries(vendors).map(([name, vendor]) => [name, vendor.credentials]));
  const engine = await startEngine({ assemblyDir, clock, secrets: secretsFrom(credentials), schedules: () => true });
  engine.intercept = async (call, forward) => {
    await enforceRights(engine, call);
    const reply = await forward();
    if (isSlowSubmit(call)) await call.sleep(8000);
    return reply;
  };
  const client = new TestClient(engine.name, engine.clientConfig);
  const sfn = new SFNClient(engine.clientConfig);
  onTestFinished(async () => {
    client.close();
    sfn.destroy();
    await engine.close();
    await Promise.all(Object.values(vendors).map((vendor) => vendor.close()));
  });

  return {
    ...vendors,
    clock,
    engine,
    client,
    seconds: (count: number) => clock.advance(count * 1000),
    async startMachine(machine: string, input: object) {
      const stateMachineArn = `arn:aws:states:${engine.region}:${engine.account}:stateMachine:${engine.name}-${machine}`;
      const command = new StartExecutionCommand({ stateMachineArn, name: randomUUID(), input: JSON.stringify(input) });
      const { executionArn } = await sfn.send(command);
      await clock.advance(0);
      return executionArn;
    },
    async stop(executionArn: string) {
      await sfn.send(new StopExecutionCommand({ executionArn }));
      await clock.advance(0);
    },
  };
}

/** The rights that an upgrade changes are those to Step Functions. */
async function enforceRights(engine, call) {
  const principal = call.caller.role;
  if (call.service !== 'states' || principal === undefined) return;
  for (const { action, resource } of permissionsFor(call, engine)) {
    // No policy names one execution, and the simulator's answers are kept.
    const use = { principal, action, resource: resource.replace(/(:execution:[^:]+):.*/, '$1:any') };
    if ((await verdictOn(use, engine)) !== 'Allowed') throw new AwsError('AccessDeniedException', `No ${action}.`);
  }
}

/** Today's app, in which these functions are still the release's. */
export function withFunctionsOf(release: string, names: string[], today: string): string {
  const app = mkdtempSync(join(tmpdir(), 'relatch-'));
  onTestFinished(() => rmSync(app, { recursive: true }));
  cpSync(today, app, { recursive: true });
  const [template, released] = [templateIn(app), templateIn(release)];
  const codeIn = (folder, { Code }) => join(folder, `asset.${Code.S3Key.replace('.zip', '')}`);
  for (const name of names) {
    const [properties, old] = [template, released].map((each) => functionIn(each, name).Properties);
    rmSync(codeIn(app, properties), { recursive: true });
    cpSync(codeIn(release, old), codeIn(app, properties), { recursive: true });
    properties.Environment = old.Environment;
  }
  writeFileSync(join(app, 'Test.template.json'), JSON.stringify(template));
  return app;
}
