import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { builtFile } from '../built-files.js';
import type { RelatchClient } from '../client/client.js';
import { checkCaller, headersFor } from './guard.js';
import { failure, type Reply, Site } from './site.js';

export interface WebOptions {
  client: RelatchClient;
  /** The port on 127.0.0.1. Default: a free one. */
  port?: number;
  /** Whether the dags' schedules fire. Default: true. */
  schedules?: boolean;
  /** Whether the jobs are only pretended, which every page then says. Default: false. */
  standIns?: boolean;
}

export interface WebPage {
  /** Holds the token, which is new with each start. */
  url: string;
  close(): Promise<void>;
}

/** Serves the web page on loopback. */
export async function serveWeb(options: WebOptions): Promise<WebPage> {
  const { client, port = 0, schedules = true, standIns = false } = options;
  const token = randomBytes(24).toString('hex');
  const site = new Site(client, builtFile('web'), { schedules, standIns });

  async function answer(request: IncomingMessage, signal: AbortSignal): Promise<Reply> {
    const { url = '', method = '', headers } = request;
    const [path = '', query] = url.split('?');
    try {
      checkCaller(headers, new URLSearchParams(query).get('token'), token);
      const body = { bytes: Number(headers['content-length']), readBody: () => text(request) };
      // The user's own AWS rights decide what is allowed.
      return await site.answer({ method, path, signal, ...body }, { right: 'operate', token });
    } catch (error) {
      return failure(path, error);
    }
  }

  const server = createServer(async (request, response) => {
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const { status, type, body } = await answer(request, gone.signal);
    response.writeHead(status, headersFor(type)).end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
