import { afterAll, beforeAll } from 'vitest';
import { dag, postgresSql } from '../../lib/index.js';
import { startPostgres } from '../support/postgres-server.js';
import { startWorld } from '../support/world.js';

export const DATE = '2026-03-01';

/** A server for the length of a test file. Call it at the top level. */
export function fileServer(options?) {
  const server = {};
  beforeAll(async () => void Object.assign(server, await startPostgres(options)));
  afterAll(() => server.close());
  return server;
}

/** For each entry, a dag of that name whose one task is `it`. SQL by itself stands for a `postgresSql` of it. */
export function dagsOf(tasks, options = {}) {
  return Object.entries(tasks).map(([id, task]) =>
    dag(id, { ...options, tasks: { it: typeof task === 'string' ? postgresSql({ sql: task }) : task } }),
  );
}

/** The stack on a virtual clock, which stands still while a function talks to the server. `task` runs a dag and gives `it`. */
export async function worldWith(folder, secret) {
  const world = await startWorld(folder);
  world.credentials.postgres = secret;
  return { ...world, task: async (id, input = {}) => (await world.run(id, { date: DATE, ...input })).tasks.it };
}
