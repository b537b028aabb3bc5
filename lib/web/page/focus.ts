const REGION = ':is(main, section, div)[tabindex="-1"]';

function regionsAround(element: Element): HTMLElement[] {
  const region = element.parentElement?.closest<HTMLElement>(REGION);
  return region ? [region, ...regionsAround(region)] : [];
}

/** When a reading or an action removes the element that has the focus, the keyboard carries on from the same region. */
export function keepFocus(): void {
  let last: { element: Element; regions: HTMLElement[] } | undefined;
  document.addEventListener('focusin', ({ target }) => {
    if (target instanceof Element && !target.closest('dialog'))
      last = { element: target, regions: regionsAround(target) };
  });
  new MutationObserver(() => {
    if (!last || last.element.isConnected || document.activeElement !== document.body) return;
    last.regions.find(({ isConnected }) => isConnected)?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
