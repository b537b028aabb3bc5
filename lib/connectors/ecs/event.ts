import type { EndEvent } from '../end-event.js';

export const ecsEnded: EndEvent = {
  id: 'EcsTaskEnded',
  connectors: ['ecs'],
  source: 'aws.ecs',
  detailType: 'ECS Task State Change',
  detail: () => ({ lastStatus: ['STOPPED'] }),
  jobIn: ({ taskArn }) => taskArn,
};
