import { afterAll, afterEach, beforeAll } from 'vitest';
import { assembly, openWorld } from '../support/world.js';

const VENDORS = ['airbyte', 'snowflake', 'databricks'];

/** One world for all the tests of a file, which spares each a cold start. Each test gets a run date of its own. */
export function sharedWorld(props, options = {}, more = undefined) {
  const app = assembly(props, more);
  let day = 0;
  const world = {
    /** Secrets as text, by name, which stand before the vendors' own. */
    secrets: {},
    get date() {
      return new Date(Date.UTC(2026, 0, 1 + day)).toISOString().slice(0, 10);
    },
    /** Lets every execution close, and gives the run's tasks. */
    async tasks(dag) {
      await world.clock.runUntil(() => world.engine.executions().every(({ status }) => status !== 'RUNNING'));
      return (await world.client.run(dag, world.date)).tasks;
    },
    begin: (dag, params) => world.start(dag, { date: world.date, params }),
    async complete(dag, params) {
      await world.begin(dag, params);
      return world.tasks(dag);
    },
    /** The jobs that a vendor has started during this test. */
    jobsOf: (vendor) => world[vendor].jobs.slice(marks[vendor].jobs),
    requestsOf: (vendor, operation) =>
      world[vendor].requests.slice(marks[vendor].requests).filter((request) => request.operation === operation),
    elapsedSeconds: () => (world.clock.now() - began) / 1000,
  };
  let marks = {};
  let began = 0;

  function nextTest() {
    day += 1;
    began = world.clock.now();
    world.engine.intercept = undefined;
    marks = {};
    for (const name of VENDORS) {
      const vendor = world[name];
      vendor.clearFaults();
      vendor.plan = () => ({});
      for (const { id } of vendor.jobs) vendor.finish(id);
      marks[name] = { jobs: vendor.jobs.length, requests: vendor.requests.length };
    }
  }

  beforeAll(async () => {
    const secrets = (id) => {
      const name = id.split('/').at(-1);
      return world.secrets[name] ?? JSON.stringify(world.credentials[name]);
    };
    Object.assign(world, await openWorld(app, { ...options, secrets }));
    nextTest();
  });
  afterEach(nextTest);
  afterAll(() => world.close());
  return world;
}

/** Gives each new job the next plan, and the last from then on. */
export function inOrder(...plans) {
  return () => (plans.length > 1 ? plans.shift() : plans[0]);
}
