import type { Job, JobRun, StartJobRunCommandInput } from '@aws-sdk/client-glue';
import { errorInfo } from '../../model/errors.js';
import { MINUTE } from '../../model/time/time.js';
import { type ConnectorError, lasting } from '../connector-error.js';
import { awsClients, awsFailure, oddReply } from '../kit/aws.js';
import type { Located } from '../kit/aws-resource.js';
import { MARKER } from './options.js';

/** How far Glue's clock may be behind ours. */
const SKEW_MS = 5 * MINUTE;

const clientIn = awsClients(
  () => import('./sdk.js'),
  (sdk, options) => new sdk.GlueClient(options),
);

export function glueFailure(error: unknown): ConnectorError {
  const rights =
    'Relatch lacks a right in Glue. If no task names the job any more, deploy one that does to give it back.';
  return awsFailure('Glue', error, rights);
}

function unlessMissing(error: unknown): undefined {
  if (errorInfo(error).name !== 'EntityNotFoundException') throw glueFailure(error);
  return undefined;
}

/** The calls about one job. Each throws a `ConnectorError`, except `start`, whose refusals the connector sorts. */
export class GlueApi {
  private readonly JobName: string;
  private readonly region: string | undefined;
  private readonly options: { abortSignal: AbortSignal };

  constructor({ name, region }: Located, signal: AbortSignal) {
    this.JobName = name;
    this.region = region;
    this.options = { abortSignal: signal };
  }

  async job(): Promise<Job | undefined> {
    const { sdk, client } = await clientIn(this.region);
    const command = new sdk.GetJobCommand({ JobName: this.JobName });
    const reply = await client.send(command, this.options).catch(unlessMissing);
    if (reply && !reply.Job) throw oddReply('Glue', 'the job');
    return reply?.Job;
  }

  async start(input: Omit<StartJobRunCommandInput, 'JobName'>): Promise<string> {
    const { sdk, client } = await clientIn(this.region);
    const { JobRunId } = await client.send(
      new sdk.StartJobRunCommand({ ...input, JobName: this.JobName }),
      this.options,
    );
    if (!JobRunId) throw oddReply('Glue', "the run's id");
    return JobRunId;
  }

  async run(RunId: string): Promise<JobRun | undefined> {
    const { sdk, client } = await clientIn(this.region);
    const command = new sdk.GetJobRunCommand({ JobName: this.JobName, RunId });
    const reply = await client.send(command, this.options).catch(unlessMissing);
    if (reply && !reply.JobRun) throw oddReply('Glue', 'the run');
    return reply?.JobRun;
  }

  /** The job's runs since a time, oldest first. Glue has no filter, and lists the newest first. */
  async runsSince(since: number): Promise<JobRun[]> {
    const { sdk, client } = await clientIn(this.region);
    const runs: JobRun[] = [];
    let NextToken: string | undefined;
    do {
      const command = new sdk.GetJobRunsCommand({ JobName: this.JobName, MaxResults: 200, NextToken });
      const page = await client.send(command, this.options).catch(unlessMissing);
      if (page && !page.JobRuns) throw oddReply('Glue', 'a list of runs');
      const recent = page?.JobRuns?.filter(({ StartedOn }) => !StartedOn || StartedOn.getTime() >= since - SKEW_MS);
      runs.push(...(recent ?? []));
      NextToken = recent?.length === page?.JobRuns?.length ? page?.NextToken : undefined;
    } while (NextToken);
    return runs.reverse();
  }

  /** A refusal comes with status 200. It is no fault for a run that has ended, and the next status says which it is. */
  async stop(id: string): Promise<void> {
    const { sdk, client } = await clientIn(this.region);
    const command = new sdk.BatchStopJobRunCommand({ JobName: this.JobName, JobRunIds: [id] });
    const reply = await client.send(command, this.options).catch(unlessMissing);
    const { ErrorCode = '', ErrorMessage } = reply?.Errors?.[0]?.ErrorDetail ?? {};
    if (/AccessDenied/.test(ErrorCode))
      throw lasting('PermissionDenied', `Glue did not stop run ${id}: ${ErrorMessage}`);
  }
}

export function hasMarker({ Arguments }: JobRun, key: string): boolean {
  return Arguments?.[MARKER] === key;
}
