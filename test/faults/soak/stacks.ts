import { seeded } from '../../support/random.js';
import { EVERY_ALERT, NOTIFY } from '../rig/destinations.js';
import { buildStack } from '../rig/stack.js';
import { CHANGES } from './changes.js';
import { eventApps } from './event-apps.js';
import { randomLink, withLink } from './links.js';
import { listApps } from './list-apps.js';
import { movingApps } from './moving-apps.js';
import { POOL_CHANGES, withRandomPools } from './pools.js';
import { randomDag } from './random-dags.js';

/** Synthesis costs as much as several schedules, so neighbouring seeds share an app. */
export const SEEDS_PER_APP = 50;

/**
 * An app of random dags, and the same app after a deployment has made one or two changes to each dag. Half have pools,
 * two in five take webhooks, and a third send every kind of alert to Slack and PagerDuty.
 */
function randomApps(number) {
  const random = seeded('app', number);
  const alerting = number % 3 === 1;
  const plain = {
    ...(alerting && NOTIFY),
    webhooks: number % 5 >= 3,
    label: 'v1',
    dags: ['one', 'two']
      .slice(0, random.pick([1, 1, 2]))
      .map((id) => ({ ...randomDag(random, id), ...(alerting && EVERY_ALERT) })),
  };
  const first = number % 2 === 0 ? plain : withRandomPools(plain, random);
  const changes = [];
  const change = (dag) => {
    changes.push(random.pick(Object.keys(CHANGES)));
    return dag && CHANGES[changes.at(-1)](dag, random);
  };
  const dags = first.dags.flatMap((dag) => (random.chance(0.5) ? change(change(dag)) : change(dag)) ?? []);
  const second = { ...first, label: 'v2', dags, changes };
  if (!first.pools) return [first, second];
  changes.push(random.pick(Object.keys(POOL_CHANGES)));
  return [first, POOL_CHANGES[changes.at(-1)](second, random)];
}

/** In most apps of two dags, one depends on the other. */
function linkedApps(number) {
  const random = seeded('link', number);
  const link = random.chance(0.8) && randomLink(random);
  return randomApps(number).map((app) => (link ? withLink(app, link) : app));
}

/** One seed in seven has an app that only moves its schedules. The moves are part of the app, so few seeds share one. */
export const movesSchedules = (seed) => Math.floor(seed / SEEDS_PER_APP) % 7 === 5;
const SEEDS_PER_MOVING_APP = 5;

/** Another in seven has an app with mapped tasks and groups. */
export const mapsLists = (seed) => Math.floor(seed / SEEDS_PER_APP) % 7 === 6;
const SEEDS_PER_LIST_APP = 10;

/** One in fourteen has an app that starts on events. */
export const takesEvents = (seed) => Math.floor(seed / SEEDS_PER_APP) % 14 === 10;

function familyOf(seed) {
  if (takesEvents(seed)) return [eventApps, SEEDS_PER_APP];
  if (movesSchedules(seed)) return [movingApps, SEEDS_PER_MOVING_APP];
  return mapsLists(seed) ? [listApps, SEEDS_PER_LIST_APP] : [linkedApps, SEEDS_PER_APP];
}

/** Gives a seed's versions of its app, each synthesized when first used. Only the latest app is kept. */
export function stacks(code) {
  let [firstSeed, built] = [undefined, []];
  const remove = () => {
    for (const stack of built.splice(0)) stack?.remove();
  };
  return {
    of(seed, version) {
      const [appsOf, shared] = familyOf(seed);
      const number = Math.floor(seed / shared);
      if (number * shared !== firstSeed) remove();
      firstSeed = number * shared;
      if (!built[version]) {
        const { changes, ...app } = appsOf(number)[version];
        built[version] = { ...buildStack(app, code), changes };
      }
      return built[version];
    },
    remove,
  };
}
