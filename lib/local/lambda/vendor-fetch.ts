import type { Origin } from '../calls.js';
import type { Context } from '../context.js';
import { ConnectionReset } from '../errors.js';
import type { Scope } from '../scope.js';

/** A handler's `fetch`: the real one, past the interceptor. */
export function vendorFetch(
  { scope, switchboard, counters }: Context,
  { origin, scope: invocation }: { origin: Origin; scope: Scope },
  input: Parameters<typeof fetch>[0],
  init: RequestInit = {},
): Promise<Response> {
  const request = input instanceof Request ? input : undefined;
  const signal = init.signal ?? request?.signal;
  if (signal?.aborted) return Promise.reject(signal.reason);

  // Node keeps a signal made by `AbortSignal.any` for as long as it has a listener, and the whole engine with it.
  function onAbort(listener: () => void): void {
    signal?.addEventListener('abort', listener);
    invocation.defer(() => signal?.removeEventListener('abort', listener));
  }

  async function forward(): Promise<Response> {
    // A request that an interceptor held back is already on its way, so it arrives even if its sender has given up.
    const controller = new AbortController();
    onAbort(() => controller.abort(signal?.reason));
    const forget = scope.defer(() => controller.abort());
    const release = scope.clock.holdForReply();
    counters.fetches++;
    try {
      return await fetch(request?.clone() ?? input, { ...init, signal: controller.signal });
    } finally {
      forget();
      release();
    }
  }

  const method = (init.method ?? request?.method ?? 'GET').toUpperCase();
  return new Promise((resolve, reject) => {
    onAbort(() => reject(signal?.reason));
    switchboard
      .place({ kind: 'fetch', method, url: request?.url ?? String(input) }, origin, forward)
      .then(resolve, (cause) =>
        reject(cause instanceof ConnectionReset ? new TypeError('fetch failed', { cause }) : cause),
      );
  });
}
