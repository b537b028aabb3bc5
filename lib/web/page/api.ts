import { useEffect, useRef, useState } from 'preact/hooks';
import { type ErrorInfo, errorInfo, isRefusalName, Refusal } from '../../model/errors.js';
import { SECOND } from '../../model/time/time.js';
import type { Input, OperationName, Reply } from '../calls.js';
import { Store, useStore } from './store.js';

const UNREACHABLE = 'Relatch does not answer. If its command has ended, start it again and open the new address.';

export async function call<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Reply<Name>> {
  // The page's own query is the token.
  const { ok, body } = await fetch(`/api/${name}${location.search}`, { method: 'POST', body: JSON.stringify(input) })
    .then(async (response) => ({ ok: response.ok, body: await response.json() }))
    .catch(() => Promise.reject(Object.assign(new Error(UNREACHABLE), { name: 'NoConnection' })));
  if (ok) return body;
  const { name: errorName, message, remedies }: ErrorInfo = body.error;
  if (isRefusalName(errorName)) throw new Refusal(errorName, message, { remedies });
  throw Object.assign(new Error(message), { name: errorName });
}

/** The ids of the requests that may have taken effect without the page hearing of it. */
const unanswered = new Map<string, string>();

/** For a call that starts something. Until it is answered, sending the same request again starts nothing more. */
export async function callOnce<Name extends OperationName>(
  name: Name,
  input: Omit<Input<Name>, 'requestId'>,
): Promise<Reply<Name>> {
  const key = JSON.stringify([name, input]);
  const requestId = unanswered.get(key) ?? crypto.randomUUID();
  unanswered.set(key, requestId);
  try {
    const reply = await call(name, { ...input, requestId } as Input<Name>);
    unanswered.delete(key);
    return reply;
  } catch (error) {
    if (hadNoEffect(error)) unanswered.delete(key);
    throw error;
  }
}

export function hadNoEffect(error: unknown): boolean {
  const { name } = errorInfo(error);
  return isRefusalName(name) || name === 'StartFailed';
}

export interface Live<Data> {
  /** The latest good reading, which an error does not take away. */
  data?: Data;
  /** Why this input cannot be read, such as an unknown dag. Failures that are not the input's go to `readFailures`. */
  refusal?: ErrorInfo;
  /** Whether `data` is still that of an earlier input. */
  outdated: boolean;
}

/** The readings that are failing now. One cause usually fails them all, so the page shows it once. */
export const readFailures = new Store<ErrorInfo[]>([]);

const AFTER_FAILURE = 3 * SECOND;
const ACTED = 'relatch:acted';

/** Reads again and again while the tab is in view, and at once after an action. `every` may depend on what was read. */
export function useLive<Name extends OperationName>(
  name: Name,
  input: Input<Name>,
  every: number | ((data: Reply<Name>) => number) = 2 * SECOND,
): Live<Reply<Name>> {
  const key = JSON.stringify(input);
  const [reading, setReading] = useState<{ key?: string; data?: Reply<Name>; error?: ErrorInfo }>({});

  useEffect(() => {
    let timer: number | undefined;
    let latest = 0;
    let shown: string | undefined;
    const intervalAfter = (data: Reply<Name>) => (typeof every === 'number' ? every : every(data));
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
      timer = window.setTimeout(read, 'error' in result ? AFTER_FAILURE : intervalAfter(result.data));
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
  const error = outdated ? undefined : reading.error;
  const refusal = error && isRefusalName(error.name) ? error : undefined;
  useEffect(() => {
    if (!error || refusal) return;
    readFailures.set([...readFailures.value, error]);
    return () => readFailures.set(readFailures.value.filter((other) => other !== error));
  }, [error]);
  return { data: reading.data, refusal, outdated };
}

export function readEverythingAgain(): void {
  document.dispatchEvent(new Event(ACTED));
}

/** One piece of work at a time, with its error. Whatever comes of it, the page reads everything again. */
export function useWork(firstError?: ErrorInfo) {
  const [state, setState] = useState<{ busy: boolean; error?: ErrorInfo }>({ busy: false, error: firstError });
  const working = useRef(false);
  async function perform(work: () => Promise<unknown>): Promise<void> {
    if (working.current) return;
    working.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: errorInfo(error) });
    }
    working.current = false;
    readEverythingAgain();
  }
  return { ...state, perform, clear: () => setState(({ busy }) => ({ busy })) };
}

const clock = new Store(Date.now());
setInterval(() => clock.set(Date.now()), SECOND);

/** The present time, for durations that are still growing. */
export function useNow(): number {
  return useStore(clock);
}
