import { EventEmitter } from 'node:events';
import type { RequestOptions } from 'node:http';
import { Readable } from 'node:stream';
import type { WireReply, WireRequest } from '../wire-messages.js';

const ignore = () => {};
const SOCKET = { connecting: false, setKeepAlive: ignore, setTimeout: ignore, removeListener: ignore, destroy: ignore };

/** The SDK also takes a whole JSON reply as bytes, which is much faster than a stream. */
function responseOf({ status, headers, body }: WireReply): object {
  const bytes = Buffer.from(body);
  const isJson = headers['content-type']?.startsWith('application/x-amz-json');
  const response = isJson ? bytes : Readable.from([bytes], { objectMode: false });
  return Object.assign(response, { statusCode: status, headers, complete: true });
}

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
      (reply) => this.#finish('response', responseOf(reply)),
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
