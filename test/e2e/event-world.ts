import { onTestFinished } from 'vitest';
import { S3StandIn } from '../../lib/testing/index.js';
import { vendorCalls } from '../../lib/testing/vendor-calls.js';
import { startWorld } from '../support/world.js';
import { planJobs } from './jobs.js';

/** A world with a bucket `lake`. `upload` stores an object and gives its event, which `send` puts on the bus. */
export async function startEventWorld(folder, options?) {
  const world = await startWorld(folder, options);
  const s3 = await S3StandIn.start({ now: () => world.clock.now() });
  onTestFinished(() => s3.close());
  world.engine.intercept = vendorCalls(world.engine, { clock: world.clock, aws: [s3] });
  planJobs(world, () => ({ seconds: 10 }));
  const put = ({ 'detail-type': detailType, ...event }) => world.engine.putEvent({ detailType, ...event });
  return {
    ...world,
    s3,
    put,
    upload: (key, more?) => s3.put('lake', key, more),
    async send(...events) {
      for (const event of events) {
        put(event);
        await world.seconds(0);
      }
    },
    runs: async (dag) => (await world.client.runs(dag, { limit: 1000 })).runs,
  };
}

/** The event as S3's own notifications write its key. */
export function encoded(event) {
  const key = encodeURIComponent(event.detail.object.key).replaceAll('%2F', '/').replaceAll('%20', '+');
  return { ...event, detail: { ...event.detail, object: { ...event.detail.object, key } } };
}
