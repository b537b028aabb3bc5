import { findDag } from '../model/dag/manifest.js';
import { Refusal } from '../model/errors.js';
import type { Deployment } from '../model/format/api.js';
import { deploymentSchema } from '../model/format/api.js';
import type { RunKey } from '../model/format/common.js';
import type { RunRecord } from '../model/format/run-record.js';
import type { RunDocument } from '../model/run/documents.js';
import { AWAITS_REMOVAL } from '../model/run/waiting.js';
import { MINUTE } from '../model/time/time.js';
import type { DeployedDag } from '../operations/queries/listings.js';
import { findRunId } from '../store/run-dates.js';
import type { Table } from '../store/table.js';
import type { RunView } from '../store/views.js';
import { findRemovedDag, requireRun, viewRun } from '../store/views.js';
import { Aws, type AwsConfig } from './aws.js';

/** A page that stays open sees a new deployment's dags after this long. */
const DESCRIPTION_LIFETIME = MINUTE;

/** One deployed Relatch, or the embedded engine, as an operation's handler reaches it from the caller's process. */
export class DeployedStack {
  /** Whether this is the embedded engine, whose executions the AWS console does not have. */
  readonly embedded: boolean;
  readonly aws: Aws;
  private described?: { deployment: Deployment; at: number };

  constructor(
    readonly name: string,
    config: AwsConfig,
  ) {
    if (!/^[\w-]{1,48}$/.test(name)) {
      throw new Refusal(
        'InvalidInput',
        `"${name}" cannot name a Relatch. Give the construct's \`name\`, such as "relatch".`,
      );
    }
    this.embedded = config.endpoint !== undefined;
    this.aws = new Aws(name, config);
  }

  async describe(): Promise<Deployment> {
    if (!this.described || Date.now() - this.described.at > DESCRIPTION_LIFETIME) {
      const deployment = deploymentSchema.parse(await this.aws.ask('control', { op: 'describe' }));
      this.described = { deployment, at: Date.now() };
    }
    return this.described.deployment;
  }

  /** The table outlives every deployment, so even an old description names it. */
  async read<T>(reads: (table: Table) => Promise<T>): Promise<T> {
    const { table } = this.described?.deployment ?? (await this.describe());
    return this.aws.read(table, reads);
  }

  async findDag(id: string): Promise<DeployedDag> {
    return findDag((await this.describe()).dags, id);
  }

  /** Also finds a dag that a deployment has removed, if it has runs. */
  async findDagOrRemoved(id: string): Promise<DeployedDag> {
    const { dags } = await this.describe();
    const removed = dags.some((dag) => dag.id === id)
      ? undefined
      : await this.read((table) => findRemovedDag(table, id));
    if (!removed) return findDag(dags, id);
    return { ...removed, removed: true, tasks: [], tags: [], params: {}, maxActiveRuns: 0, catchup: false };
  }

  /** The run that a person means by a date or an id. */
  async findRun({ dag, date }: { dag: string; date: string }): Promise<RunKey> {
    const found = await this.findDagOrRemoved(dag);
    return { dag, runId: await this.read((table) => findRunId(table, found, date, 'existing')) };
  }

  async readRun({ dag, runId }: RunKey, options?: RunView): Promise<RunDocument> {
    return this.viewRun(await this.read((table) => requireRun(table, { dag, runId })), options);
  }

  async viewRun(run: RunRecord, options?: RunView): Promise<RunDocument> {
    const document = await this.read((table) => viewRun(table, run, options));
    const isStranded = run.state === 'pending' && (await this.describe()).dags.every(({ id }) => id !== run.dag);
    return isStranded ? { ...document, waiting: AWAITS_REMOVAL } : document;
  }
}
