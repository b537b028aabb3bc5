import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Stack, Stage } from 'aws-cdk-lib';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { CfnStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import type { Manifest } from '../model/dag/manifest.js';
import { dagMachineName } from '../model/format/api.js';
import { machineName } from '../model/format/payloads.js';
import { backfillDefinition, type Definition, dagDefinition, jobDefinition, type Substitution } from './definitions.js';
import { acknowledge } from './findings.js';
import type { Functions } from './functions.js';

/** Step Functions creates, updates or deletes 100 machines at once, and then one a second. Some are left for the user's own. */
const MACHINES_AT_ONCE = 80;

const machinesIn = new WeakMap<Stack, CfnStateMachine[]>();

/**
 * CloudFormation takes at least a second over a resource. So making each further machine wait for the one before keeps
 * a stack within that rate.
 */
function pace(machine: CfnStateMachine): void {
  const earlier = machinesIn.get(machine.stack) ?? [];
  const last = earlier.at(-1);
  if (last && earlier.length >= MACHINES_AT_ONCE) machine.node.addDependency(last);
  machinesIn.set(machine.stack, [...earlier, machine]);
}

/** The job machine, the backfill machine and a machine for each dag. */
export class Machines extends Construct {
  readonly dags = new Map<string, CfnStateMachine>();

  constructor(scope: Construct, id: string, { name, dags }: Manifest, functions: Functions) {
    super(scope, id);
    const JobFunction = functions.job.functionArn;
    const ControlFunction = functions.control.functionArn;
    const InvokeAndWait = `arn:${Stack.of(this).partition}:states:::lambda:invoke.waitForTaskToken`;

    const jobRole = this.role('JobRole', [JobFunction, ControlFunction]);
    const ofJob = { JobFunction, ControlFunction, InvokeAndWait };
    const job = this.machine('Job', machineName(name, 'job'), this.upload('Job', jobDefinition()), jobRole, ofJob);
    const backfillRole = this.role('BackfillRole', [ControlFunction]);
    const backfill = this.upload('Backfill', backfillDefinition());
    this.machine('Backfill', machineName(name, 'backfill'), backfill, backfillRole, { ControlFunction });

    const dagRole = this.role('DagRole', [ControlFunction]);
    const definition = this.upload('Dag', dagDefinition());
    for (const { id: Dag } of dags) {
      const ofDag = { ControlFunction, InvokeAndWait, Dag };
      const machine = this.machine(`Dag-${Dag}`, dagMachineName(name, Dag), definition, dagRole, ofDag);
      // A run's first step starts executions of the job machine.
      machine.node.addDependency(job);
      this.dags.set(Dag, machine);
    }

    acknowledge(
      this,
      'SF1',
      'Standard executions keep their whole history for 90 days, and the functions log each decision.',
    );
    acknowledge(this, 'SF2', 'A trace would hold little but waits and polls, and is billed for each.');
  }

  private role(id: string, functionArns: string[]): Role {
    const role = new Role(this, id, { assumedBy: new ServicePrincipal('states.amazonaws.com') });
    role.addToPolicy(new PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: functionArns }));
    return role;
  }

  private machine(
    id: string,
    stateMachineName: string,
    definitionS3Location: CfnStateMachine.S3LocationProperty,
    role: Role,
    definitionSubstitutions: Partial<Record<Substitution, string>>,
  ): CfnStateMachine {
    const machine = new CfnStateMachine(this, id, {
      stateMachineName,
      roleArn: role.roleArn,
      definitionS3Location,
      definitionSubstitutions,
    });
    // Creating a machine already uses its role's policy.
    machine.node.addDependency(role);
    pace(machine);
    return machine;
  }

  /** A template holds 1 MB, which a copy of the definition for each dag would take much of. */
  private upload(id: string, definition: Definition): CfnStateMachine.S3LocationProperty {
    const folder = join(Stage.of(this)?.outdir ?? '', `relatch.${this.node.addr}`);
    const path = join(folder, `${id}.json`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(path, JSON.stringify(definition));
    const asset = new Asset(this, `Definition-${id}`, { path });
    return { bucket: asset.s3BucketName, key: asset.s3ObjectKey };
  }
}
