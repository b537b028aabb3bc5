import { useEffect, useState } from 'preact/hooks';
import { type ErrorInfo, errorInfo } from '../../model/errors.js';
import { SECOND } from '../../model/time/time.js';
import type { CallName, Input, Reply } from '../calls.js';

const UNREACHABLE = 'Relatch does not answer. If its command has ended, start it again and open the new address.';

export async function call<Name extends CallName>(name: Name, input: Input<Name>): Promise<Reply<Name>> {
  // The page's own query is the token.
  const response = await fetch(`/api/${name}${location.search}`, { method: 'POST', body: JSON.stringify(input) }).catch(
    () => Promise.reject(Object.assign(new Error(UNREACHABLE), { name: 'NoConnection' })),
  );
  const body = await response.json();
  if (!response.ok) throw Object.assign(new Error(), body.error);
  return body;
}

export interface Live<Data> {
  /** The latest good reading, which an error does not take away. */
  data?: Data;
  error?: ErrorInfo;
  /** Whether `data` is still that of an earlier input. */
  outdated: boolean;
}

const ACTED = 'relatch:acted';

/** Reads again and again while the tab is in view, and at once after an action. */
export function useLive<Name extends CallName>(name: Name, input: Input<Name>, every = 2 * SECOND): Live<Reply<Name>> {
  const key = JSON.stringify(input);
  const [reading, setReading] = useState<{ key?: string; data?: Reply<Name>; error?: ErrorInfo }>({});

  useEffect(() => {
    let timer: number | undefined;
    let latest = 0;
    let shown: string | undefined;
    async function read() {
      clearTimeout(timer);
      if (document.hidden && latest > 0) return;
      const turn = ++latest;
      const result = await call(name, input).then(
        (data) => ({ data }),
        (error) => ({ error: errorInfo(error) }),
      );
      // A slow reading from before an action must not replace the one made after it.
      if (turn !== latest) return;
      const text = JSON.stringify(result);
      if (text !== shown) setReading((old) => ({ key, data: old.key === key ? old.data : undefined, ...result }));
      shown = text;
      timer = window.setTimeout(read, every);
    }
    const listening = new AbortController();
    for (const event of [ACTED, 'visibilitychange']) document.addEventListener(event, read, listening);
    read();
    return () => {
      latest++;
      clearTimeout(timer);
      listening.abort();
    };
  }, [name, key, every]);

  const outdated = reading.key !== key;
  return { data: reading.data, error: outdated ? undefined : reading.error, outdated };
}

/** One piece of work at a time, with its error. Whatever comes of it, the page reads everything again. */
export function useWork() {
  const [state, setState] = useState<{ busy: boolean; error?: ErrorInfo }>({ busy: false });
  async function perform(work: () => Promise<unknown>): Promise<void> {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: errorInfo(error) });
    }
    document.dispatchEvent(new Event(ACTED));
  }
  return { ...state, perform, clear: () => setState(({ busy }) => ({ busy })) };
}

/** The present time, for durations that are still growing. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), SECOND);
    return () => clearInterval(timer);
  }, []);
  return now;
}
