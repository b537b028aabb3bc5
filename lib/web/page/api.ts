import { useEffect, useRef, useState } from 'preact/hooks';
import { type ErrorInfo, errorInfo, isRefusalName, Refusal } from '../../model/errors.js';
import { SECOND } from '../../model/time/time.js';
import type { Input, OperationName, Reply } from '../calls.js';
import { Store, useStore } from './store.js';

const UNREACHABLE =
  location.search === ''
    ? 'Relatch does not answer.'
    : 'Relatch does not answer. If its command has ended, start it again and open the new address.';

/** The server has put the token into this script's address. */
const TOKEN = new URL(import.meta.url).search;

/** The server turned the call away before it reached an operation. */
class TurnedAway extends Error {}

export async function call<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Reply<Name>> {
  const reply = await fetch(`/api/${name}${TOKEN}`, { method: 'POST', body: JSON.stringify(input) })
    .then(async (response) => ({ status: response.status, body: await response.json() }))
    .catch(() => undefined);
  if (reply?.status === 200) return reply.body;
  // A gateway that has given up answers in its own words.
  const {
    name: errorName,
    message,
    remedies,
  }: ErrorInfo = reply?.body?.error ?? { name: 'NoConnection', message: UNREACHABLE };
  if (isRefusalName(errorName)) throw new Refusal(errorName, message, { remedies });
  throw Object.assign(reply && reply.status < 500 ? new TurnedAway(message) : new Error(message), { name: errorName });
}

let actedAt = Number.NEGATIVE_INFINITY;

/** The milliseconds since this tab last asked for a change. */
export const sinceAction = () => performance.now() - actedAt;

/** For a call that changes something. An error that leaves the outcome open says so. */
export async function act<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Reply<Name>> {
  actedAt = performance.now();
  return call(name, input).catch((error: Error) => {
    if (!hadNoEffect(error)) error.message += ' The page cannot tell whether this was done.';
    throw error;
  });
}

/** The ids of the requests that may have taken effect without the page hearing of it, by the plan that they confirm. */
const unanswered = new WeakMap<object, Map<string, string>>();

/**
 * For a call that starts something. Until it is answered, confirming the same plan again starts nothing more. A plan
 * that is read later is a new request, even if it says the same.
 */
export async function actOnce<Name extends OperationName>(
  plan: object,
  name: Name,
  input: Omit<Input<Name>, 'requestId'>,
): Promise<Reply<Name>> {
  const ids = unanswered.get(plan) ?? new Map<string, string>();
  const key = JSON.stringify([name, input]);
  const requestId = ids.get(key) ?? crypto.randomUUID();
  unanswered.set(plan, ids.set(key, requestId));
  return act(name, { ...input, requestId } as Input<Name>).catch((error) => {
    if (hadNoEffect(error)) ids.delete(key);
    throw error;
  });
}

export function hadNoEffect(error: unknown): boolean {
  const { name } = errorInfo(error);
  return error instanceof TurnedAway || isRefusalName(name) || name === 'StartFailed' || name === 'AccessDenied';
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
