import type { EndEvent } from '../end-event.js';

/** Tells Relatch's tasks from the account's others. */
export const STARTED_BY_PREFIX = 'relatch-';

export const ecsEnded: EndEvent = {
  id: 'EcsTaskEnded',
  connectors: ['ecs', 'run-python', 'run-shell', 'dbt-core', 'run-container'],
  source: 'aws.ecs',
  detailType: 'ECS Task State Change',
  detail: { lastStatus: ['STOPPED'], startedBy: [{ prefix: STARTED_BY_PREFIX }] },
  jobIn: ({ taskArn }) => taskArn,
};
