import { EventEmitter } from 'node:events';
import type { RequestOptions } from 'node:http';
import { Readable } from 'node:stream';
import type { WireReply, WireRequest } from '../wire-messages.js';

const ignore = () => {};
const SOCKET = { connecting: false, setKeepAlive: ignore, setTimeout: ignore, removeListener: ignore, destroy: ignore };

/**
 * As much of `http.ClientRequest` as the AWS SDK uses. It hands the request to the engine without a socket, which is
 * several times faster and lets the engine know for certain which invocation is calling.
 */
export class DirectRequest extends EventEmitter {
  readonly socket = SOCKET;
  readonly #chunks: Buffer[] = [];
  #over = false;

  constructor(
    private readonly options: RequestOptions,
    private readonly send: (request: WireRequest) => Promise<WireReply>,
  ) {
    super();
  }

  write(chunk: string | Uint8Array): boolean {
    this.#chunks.push(Buffer.from(chunk));
    return true;
  }

  end(last: string | Uint8Array = ''): void {
    const body =
      this.#chunks.length === 0 && typeof last === 'string'
        ? last
        : Buffer.concat([...this.#chunks, Buffer.from(last)]);
    const headers = Object.entries(this.options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
    const { method, path } = this.options;
    this.send({ method, path: path ?? '/', headers: Object.fromEntries(headers), body: String(body) }).then(
      (reply) => {
        const response = new Readable({ read: ignore });
        response.push(reply.body);
        response.push(null);
        Object.assign(response, { statusCode: reply.status, headers: reply.headers, complete: true });
        this.#finish('response', response);
      },
      (error) => this.#finish('error', error),
    );
  }

  destroy(error?: Error): void {
    this.#finish(error ? 'error' : 'abort', error);
  }

  #finish(event: string, value: unknown): void {
    if (this.#over) return;
    this.#over = true;
    this.emit(event, value);
    this.emit('close');
  }
}
