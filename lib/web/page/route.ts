import { fragmentOf } from '../../model/page-links.js';
import { Store, useStore } from './store.js';

/** All that the page shows is named in the address's fragment, so reloading, Back and new tabs work. */
export interface Route {
  dag?: string;
  view?: string;
  /** The selected run's id. */
  run?: string;
  /** A task, or an item such as `load[3]`. */
  task?: string;
  /** The groups that are folded, with commas between them. */
  fold?: string;
  /** The mapped task whose list of items is narrowed to `state`, or begins at the index `start`. */
  list?: string;
  start?: string;
  /** The grid, or the list of all runs, shows those before this. */
  before?: string;
  /** The selected run, once the user has turned the grid's page away from it. */
  away?: string;
  /** The backfill that is shown, if not the latest. */
  id?: string;
  /** The filters of the lists of dags and of runs. */
  search?: string;
  tag?: string;
  state?: string;
  since?: string;
  /** The one dag whose runs the list of all runs shows. */
  of?: string;
  /** A range whose failed dates the form for a new backfill opens with. */
  from?: string;
  to?: string;
}

export const href: (route: Route) => string = fragmentOf;

const readAddress = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const current = new Store(readAddress());
addEventListener('hashchange', () => current.set(readAddress()));

export function go(route: Route): void {
  history.pushState(null, '', href(route));
  current.set(readAddress());
}

/** Changes the address in place, so that Back does not retrace every key or every page that was turned for the user. */
export function amend(change: Route): void {
  history.replaceState(null, '', href({ ...readAddress(), ...change }));
  current.set(readAddress());
}

export function useRoute(): Route {
  return useStore(current);
}
