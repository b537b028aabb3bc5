import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

const ORIGINAL_URL = 'x-original-url';
/** These describe one hop, and `fetch` sets them anew for the next. */
const OF_ONE_HOP = [ORIGINAL_URL, 'host', 'connection', 'content-length', 'content-encoding', 'transfer-encoding'];

const endToEnd = (headers) => headers.filter(([name]) => !OF_ONE_HOP.includes(name));

/**
 * Runs `work` with every `fetch` going through a proxy on loopback. The first request whose path fits `submitPath`
 * reaches the vendor, and its connection is cut before the reply. Gives that reply, and how `work` ended.
 */
export async function losingReply(submitPath, work) {
  const direct = globalThis.fetch;
  let lost: { status: number; text: string } | undefined;
  const server = createServer(async (request, response) => {
    try {
      const { method, headers } = request;
      const url = new URL(headers[ORIGINAL_URL]);
      const body = await buffer(request);
      const reply = await direct(url, {
        method,
        headers: endToEnd(Object.entries(headers)),
        body: body.length > 0 ? body : undefined,
        redirect: 'manual',
      });
      const text = await reply.text();
      if (!lost && method === 'POST' && submitPath.test(url.pathname)) lost = { status: reply.status, text };
      else return response.writeHead(reply.status, Object.fromEntries(endToEnd([...reply.headers]))).end(text);
    } catch {
      // The connector meets this as it would without a proxy: as a broken connection.
    }
    request.socket.resetAndDestroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  globalThis.fetch = (url, init) =>
    direct(`http://127.0.0.1:${server.address().port}`, {
      ...init,
      headers: { ...init.headers, [ORIGINAL_URL]: String(url) },
    });
  try {
    const [outcome] = await Promise.allSettled([work()]);
    return { lost, error: outcome.reason };
  } finally {
    globalThis.fetch = direct;
    server.closeAllConnections();
    server.close();
  }
}
