import type { Origin } from '../calls.js';
import type { Context } from '../context.js';
import { ConnectionReset } from '../errors.js';

/** A handler's `fetch`: the real one, past the interceptor. */
export function vendorFetch(
  { scope, switchboard, counters }: Context,
  origin: Origin,
  input: Parameters<typeof fetch>[0],
  init: RequestInit = {},
): Promise<Response> {
  const request = input instanceof Request ? input : undefined;
  const signal = init.signal ?? request?.signal;
  if (signal?.aborted) return Promise.reject(signal.reason);

  async function forward(): Promise<Response> {
    // A request that an interceptor held back is already on its way, so it arrives even if its sender has given up.
    const controller = new AbortController();
    signal?.addEventListener('abort', () => controller.abort(signal.reason), { once: true });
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
    signal?.addEventListener('abort', () => reject(signal.reason), { once: true });
    switchboard
      .place({ kind: 'fetch', method, url: request?.url ?? String(input) }, origin, forward)
      .then(resolve, (cause) =>
        reject(cause instanceof ConnectionReset ? new TypeError('fetch failed', { cause }) : cause),
      );
  });
}
