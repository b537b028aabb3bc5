import type { CfnJob } from 'aws-cdk-lib/aws-glue';
import type { IConstruct } from 'constructs';
import type { TaskFactory } from '../connector.js';
import { awsTask, granted, isConstruct } from '../kit/aws-task.js';
import { glueConnector } from './connector.js';
import { type GlueOptions, JOB } from './options.js';

export interface GlueJobOptions extends Omit<GlueOptions, 'name'> {
  /** The job: a `CfnJob`, a construct with a `jobName`, its name or its ARN. */
  name: CfnJob | (IConstruct & { readonly jobName: string }) | string;
}

const ACTIONS = ['StartJobRun', 'GetJob', 'GetJobRun', 'GetJobRuns', 'BatchStopJobRun'].map((each) => `glue:${each}`);

/** Runs an AWS Glue job. */
export const glueJob: TaskFactory<GlueJobOptions> = awsTask<GlueJobOptions, GlueOptions>({
  ...glueConnector,
  fromConstructs({ name: job }, refer) {
    if (!isConstruct(job)) return {};
    return { name: refer(job, 'jobName' in job ? job.jobName : job.jobRef?.jobName) };
  },
  grants: ({ name }, scope) => [{ actions: ACTIONS, resources: [granted(JOB, 'name', name, scope).arn] }],
});
