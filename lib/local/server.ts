import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { isFromUserCode } from './account.js';
import type { Origin } from './calls.js';
import { AwsError, EngineError } from './errors.js';
import { jsonError } from './wire.js';
import type { Wire, WireReply } from './wire-messages.js';

export const CLIENT: Origin = { caller: { kind: 'client', name: 'client' } };
const REQUEST_BYTES = 16 * 1024 * 1024;

const refusal = (status: number, name: string, message: string) => jsonError(new AwsError(name, message, { status }));

async function answer(request: IncomingMessage, wire: Wire): Promise<WireReply> {
  const { headers, method, url = '/' } = request;
  // The endpoint starts real jobs and asks for no credentials. A web page can reach loopback, but it cannot hide its
  // Origin, and after DNS rebinding it still sends its own Host.
  if (headers.origin !== undefined || !/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(headers.host ?? '')) {
    return refusal(403, 'AccessDeniedException', 'The local engine answers only programs on this machine.');
  }
  if (method !== 'POST' && !isFromUserCode({ headers }))
    return refusal(404, 'UnknownOperationException', 'This endpoint is for the AWS SDK.');
  if (!(Number(headers['content-length'] ?? 0) <= REQUEST_BYTES) || headers['transfer-encoding']) {
    return refusal(413, 'RequestEntityTooLarge', 'A request must state its length, of at most 16 MiB.');
  }
  return wire({ method, path: url, headers, body: await text(request) }, CLIENT);
}

export async function listen(port: number, wire: Wire): Promise<{ endpoint: string; close(): Promise<void> }> {
  // With no idle timeout, a client never reuses a connection just as the server drops it.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    answer(request, wire).then(
      ({ status, headers, body }) => response.writeHead(status, headers).end(body),
      () => response.destroy(),
    );
  });
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (cause) {
    throw new EngineError(`The local engine cannot listen on port ${port}: ${(cause as Error).message}`, { cause });
  }
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
