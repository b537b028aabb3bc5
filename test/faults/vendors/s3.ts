import { waitForS3 } from '../../../lib/index.js';
import { S3StandIn } from '../../../lib/testing/s3/stand-in.js';
import { SECOND } from '../judge/calendar.js';
import { awsService } from './aws-service.js';

/** An object arrives at each of these seconds after the rig is opened. A task's `arrivesAt` names the one it waits for. */
export const ARRIVALS = [0, 40, 150, 600];

const service = awsService('s3');
const openedAt = new WeakMap();

export const s3 = {
  ...service,
  name: 's3',
  tasks: {
    waitForS3: {
      make: ({ arrivesAt, ...options }) => waitForS3({ bucket: 'lake', key: `at-${arrivesAt}`, ...options }),
      weight: 0,
    },
  },
  async start({ now }) {
    const standIn = await S3StandIn.start({ now });
    openedAt.set(standIn, now());
    return standIn;
  },
  answer(standIn, call, clock) {
    const seconds = (clock.now() - openedAt.get(standIn)) / SECOND;
    for (const at of ARRIVALS) if (at <= seconds) standIn.put('lake', `at-${at}`);
    return service.answer(standIn, call, clock);
  },
};
