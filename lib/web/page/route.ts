import { useLayoutEffect, useState } from 'preact/hooks';
import type { DagSummary } from '../../client/client.js';
import { formatInstant, SECOND } from '../../model/time/time.js';

/** The grid shows at least this many runs. */
export const FEWEST_COLUMNS = 6;

/** All that the page shows is named in the address's fragment, so reloading, Back and new tabs work. */
export interface Route {
  dag?: string;
  view?: string;
  /** The selected run's logical date. */
  run?: string;
  task?: string;
  /** The grid shows the runs before this instant. */
  before?: string;
}

export function href(route: Route): string {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`.replaceAll('%3A', ':');
}

/** A run in the grid, on a page that has it. */
export function routeToRun({ id, recent }: DagSummary, run: string): Route {
  const isRecent = run >= (recent[FEWEST_COLUMNS - 2]?.logicalDate ?? '');
  return { dag: id, run, before: isRecent ? undefined : formatInstant(Date.parse(run) + SECOND) };
}

export function go(route: Route): void {
  location.hash = href(route);
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}
