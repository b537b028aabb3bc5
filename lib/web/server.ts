import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { RelatchClient } from '../client/client.js';
import { errorInfo, REFUSALS, Refusal } from '../model/errors.js';
import { own } from '../model/json.js';
import { isOperationName } from '../operations/table.js';
import type { Serving } from './calls.js';
import { checkCaller, HttpRefusal, SAFETY_HEADERS } from './guard.js';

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

interface Reply {
  status: number;
  type: string;
  body: string;
}

const BODY_BYTES = 256 * 1024;
const API = '/api/';

/** Serves the web page on loopback. */
export async function serveWeb(options: WebOptions): Promise<WebPage> {
  const { client, port = 0, schedules = true, standIns = false } = options;
  const token = randomBytes(24).toString('hex');
  const files = await readPage(token);

  async function answer(request: IncomingMessage, signal: AbortSignal): Promise<Reply> {
    const [path = '', query] = (request.url ?? '').split('?');
    checkCaller(request.headers, new URLSearchParams(query).get('token'), token);
    if (path.startsWith(API)) {
      const name = path.slice(API.length);
      if (!isOperationName(name)) throw new HttpRefusal(404, 'NotFound', 'There is no such call.');
      const reply = await client.callUnchecked(name, await readBody(request), { signal });
      const document = name === 'site' ? { ...Object(reply), ...({ schedules, standIns } satisfies Serving) } : reply;
      return { status: 200, type: 'application/json', body: JSON.stringify(document ?? null) };
    }
    const file = own(files, path);
    if (!file) throw new HttpRefusal(404, 'NotFound', 'There is no such page.');
    return file;
  }

  const server = createServer(async (request, response) => {
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const { status, type, body } = await answer(request, gone.signal).catch((error) => failure(request, error));
    response.writeHead(status, { ...SAFETY_HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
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

async function readPage(token: string): Promise<Record<string, Reply>> {
  const folder = join(dirname(createRequire(import.meta.url).resolve('relatch/package.json')), 'dist', 'web');
  const read = (name: string) => readFile(join(folder, name), 'utf8');
  return {
    '/': { status: 200, type: 'text/html', body: (await read('index.html')).replaceAll('TOKEN', token) },
    '/main.js': { status: 200, type: 'text/javascript', body: await read('main.js') },
    '/main.css': { status: 200, type: 'text/css', body: await read('main.css') },
  };
}

async function readBody(request: IncomingMessage): Promise<unknown> {
  if (request.method !== 'POST') throw new HttpRefusal(405, 'WrongMethod', 'A call is a POST.');
  if (!(Number(request.headers['content-length']) <= BODY_BYTES)) {
    throw new HttpRefusal(413, 'LimitExceeded', `A call must state its length, of at most ${BODY_BYTES} bytes.`);
  }
  return json(request).catch(() => {
    throw new Refusal('InvalidInput', 'Bad input: the body is not JSON.');
  });
}

/** A person who opened a wrong address reads plain text. The page gets the error with its remedies. */
function failure(request: IncomingMessage, error: unknown): Reply {
  const status = statusOf(error);
  return request.url?.startsWith(API)
    ? { status, type: 'application/json', body: JSON.stringify({ error: errorInfo(error) }) }
    : { status, type: 'text/plain', body: errorInfo(error).message };
}

function statusOf(error: unknown): number {
  if (error instanceof HttpRefusal) return error.status;
  if (error instanceof Refusal) return REFUSALS[error.name] === 'conflict' ? 409 : 400;
  return 502;
}
