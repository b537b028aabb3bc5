import { onTestFinished } from 'vitest';
import { vendorCalls } from '../../lib/testing/vendor-calls.js';
import { startWorld } from './world.js';

/** `startWorld` with one AWS service, as `service`. `disturb` stands between the two. */
export async function worldWith(folder, StandIn, options?, disturb?) {
  const world = await startWorld(folder);
  const service = await StandIn.start({ now: () => world.clock.now(), ...options });
  onTestFinished(() => service.close());
  world.engine.intercept = vendorCalls(world.engine, { clock: world.clock, aws: [service], disturb });
  return { ...world, service };
}
