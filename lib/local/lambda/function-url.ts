import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import * as z from 'zod';
import type { JsonObject } from '../../model/json.js';
import { CLIENT } from '../server.js';
import { FUNCTION_URL } from '../template/resolver.js';
import type { FunctionSpec } from '../template/specs.js';
import type { Functions } from './functions.js';

/** What is left of Lambda's 6 MB once a body is in base64. */
const BODY_BYTES = 4 * 1024 * 1024;

const replySchema = z.object({ statusCode: z.number(), body: z.string().default('') });

/** The event that Lambda makes of a request to a function's URL. */
export function urlEvent(method: string, url: string, body: Buffer): JsonObject {
  const [rawPath = '/'] = url.split('?');
  return {
    version: '2.0',
    rawPath,
    requestContext: { http: { method } },
    body: body.toString('base64'),
    isBase64Encoded: true,
  };
}

/** Serves a function's URL. It has a port of its own, so that a tunnel to it exposes nothing else of the engine. */
export class FunctionUrl {
  #functionName = '';
  readonly #server = createServer((request, response) => {
    this.#answer(request)
      .catch(() => ({ statusCode: 502, body: 'Internal Server Error' }))
      .then(({ statusCode, body }) => response.writeHead(statusCode, { 'content-type': 'text/plain' }).end(body));
  });

  constructor(private readonly functions: Functions) {}

  /** Listens if a function has a URL, and gives the specs with that URL in their variables. */
  async deploy(specs: FunctionSpec[]): Promise<FunctionSpec[]> {
    this.#functionName = specs.find(({ hasUrl }) => hasUrl)?.name ?? '';
    if (!this.#functionName) return specs;
    if (!this.#server.listening) await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/`;
    return specs.map((spec) => {
      const variables = Object.entries(spec.variables).map(([name, value]) => [
        name,
        value === FUNCTION_URL ? url : value,
      ]);
      return { ...spec, variables: Object.fromEntries(variables) };
    });
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage): Promise<z.output<typeof replySchema>> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of request) {
      bytes += chunk.length;
      if (bytes <= BODY_BYTES) chunks.push(chunk);
    }
    if (bytes > BODY_BYTES) return { statusCode: 413, body: `The body is over the limit of ${BODY_BYTES} bytes.` };
    const event = urlEvent(request.method ?? 'GET', request.url ?? '/', Buffer.concat(chunks));
    return replySchema.parse((await this.functions.invoke(this.#functionName, event, CLIENT)).payload);
  }
}
