/** Tells the functions where the hosted page is. */
export const PAGE_VARIABLE = 'RELATCH_PAGE';

/** The fragment of the page's address that names a view. A part with no value is left out. */
export function fragmentOf(route: object): string {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`.replaceAll('%3A', ':');
}

/** Undefined for a Relatch that hosts no page. */
export function pageLink(pageUrl: string | undefined, route: object): string | undefined {
  return pageUrl && pageUrl + fragmentOf(route);
}
