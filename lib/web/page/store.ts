import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that lives outside every component, so that no reading and no change of view can take it away. */
export class Store<Value> {
  private readonly listeners = new Set<() => void>();

  constructor(public value: Value) {}

  set(value: Value): void {
    this.value = value;
    for (const listener of this.listeners) listener();
  }

  listen(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, redraw] = useState({});
  const { value } = store;
  useLayoutEffect(() => {
    if (store.value !== value) redraw({});
    return store.listen(() => redraw({}));
  }, [store]);
  return value;
}

/** Gives the same store each time it is asked for the same key. `setUp` sees each store once, as it is made. */
export function storesByKey<Value>(
  initial: Value,
  setUp?: (store: Store<Value>, key: string) => void,
): (key: string) => Store<Value> {
  const stores = new Map<string, Store<Value>>();
  return (key) => {
    const known = stores.get(key);
    if (known) return known;
    const store = new Store(initial);
    stores.set(key, store);
    setUp?.(store, key);
    return store;
  };
}
