import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import * as z from 'zod';
import type { JsonObject } from '../../model/json.js';
import { CLIENT } from '../server.js';
import type { FunctionSpec } from '../template/specs.js';
import type { Functions } from './functions.js';

/** What is left of Lambda's 6 MB once a body is in base64. */
const BODY_BYTES = 4 * 1024 * 1024;

const replySchema = z.object({
  statusCode: z.number(),
  headers: z.record(z.string(), z.string()).default({ 'content-type': 'text/plain' }),
  cookies: z.array(z.string()).default([]),
  body: z.string().default(''),
  isBase64Encoded: z.boolean().default(false),
});

/** The event that a function URL or an HTTP API makes of a request. */
export function urlEvent(method: string, url: string, body: Buffer, given: IncomingHttpHeaders = {}): JsonObject {
  const [rawPath = '/', ...query] = url.split('?');
  const { cookie, ...headers } = given;
  return {
    version: '2.0',
    rawPath,
    rawQueryString: query.join('?'),
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])),
    ...(cookie && { cookies: cookie.split(/; */) }),
    requestContext: { http: { method } },
    body: body.toString('base64'),
    isBase64Encoded: true,
  };
}

/** Serves a function's URL, or its HTTP API. It has a port of its own, so that a tunnel to it exposes nothing else of the engine. */
export class FunctionUrl {
  #functionName = '';
  readonly #server = createServer((request, response) => {
    this.#answer(request)
      .then((payload) => replySchema.parse(payload))
      .catch(() => replySchema.parse({ statusCode: 502, body: 'Internal Server Error' }))
      .then(({ statusCode, headers, cookies, body, isBase64Encoded }) =>
        response
          .writeHead(statusCode, { ...headers, 'set-cookie': cookies })
          .end(body, isBase64Encoded ? 'base64' : 'utf8'),
      );
  });

  /** `placeholder` stands for the address in the specs. */
  constructor(
    private readonly functions: Functions,
    private readonly placeholder: string,
  ) {}

  /** Listens if a function has a URL, and gives the specs with that URL in their variables. */
  async deploy(specs: FunctionSpec[]): Promise<FunctionSpec[]> {
    this.#functionName = specs.find(({ url }) => url === this.placeholder)?.name ?? '';
    if (!this.#functionName) return specs;
    if (!this.#server.listening) await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/`;
    return specs.map((spec) => {
      const variables = Object.entries(spec.variables).map(([name, value]) => [
        name,
        value === this.placeholder ? url : value,
      ]);
      return { ...spec, variables: Object.fromEntries(variables) };
    });
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage): Promise<unknown> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of request) {
      bytes += chunk.length;
      if (bytes <= BODY_BYTES) chunks.push(chunk);
    }
    if (bytes > BODY_BYTES) return { statusCode: 413, body: `The body is over the limit of ${BODY_BYTES} bytes.` };
    const event = urlEvent(request.method ?? 'GET', request.url ?? '/', Buffer.concat(chunks), request.headers);
    return (await this.functions.invoke(this.#functionName, event, CLIENT)).payload;
  }
}
