import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RelatchClient } from '../client/client.js';
import { errorInfo, REFUSALS, Refusal } from '../model/errors.js';
import type { Right } from '../model/format/api.js';
import { own } from '../model/json.js';
import { isOperationName, operationNamed } from '../operations/table.js';
import type { Serving } from './calls.js';
import { HttpRefusal } from './guard.js';

// The page and its calls, for a visitor who has been let in: by the token on loopback, or by signing in where it is hosted.

export interface Reply {
  status: number;
  type: string;
  body: string;
}

export interface PageRequest {
  method: string;
  path: string;
  /** The body's length, if it is known. */
  bytes: number;
  readBody(): Promise<string>;
  signal: AbortSignal;
}

export interface Visitor {
  right: Right;
  /** Who has signed in. Without it, the client names its own user. */
  name?: string;
  /** What the page is to send with each call. */
  token: string;
}

const BODY_BYTES = 256 * 1024;
const API = '/api/';

export const isCall = (path: string) => path.startsWith(API);

export class Site {
  private readonly files: Record<string, Omit<Reply, 'status'>>;

  /** `folder` holds the built page. */
  constructor(
    private readonly client: RelatchClient,
    folder: string,
    private readonly serving: Serving,
  ) {
    const file = (name: string, type: string) => ({ type, body: readFileSync(join(folder, name), 'utf8') });
    this.files = {
      '/': file('index.html', 'text/html'),
      '/main.js': file('main.js', 'text/javascript'),
      '/main.css': file('main.css', 'text/css'),
    };
  }

  async answer(request: PageRequest, visitor: Visitor): Promise<Reply> {
    if (isCall(request.path)) {
      return {
        status: 200,
        type: 'application/json',
        body: JSON.stringify((await this.call(request, visitor)) ?? null),
      };
    }
    const file = own(this.files, request.path);
    if (!file) throw new HttpRefusal(404, 'NotFound', 'There is no such page.');
    return {
      status: 200,
      ...file,
      ...(request.path === '/' && { body: file.body.replaceAll('TOKEN', visitor.token) }),
    };
  }

  private async call(request: PageRequest, { right, name: by }: Visitor): Promise<unknown> {
    const name = request.path.slice(API.length);
    if (!isOperationName(name)) throw new HttpRefusal(404, 'NotFound', 'There is no such call.');
    if (right === 'read' && operationNamed(name).right !== 'read') {
      throw new HttpRefusal(403, 'NotAnOperator', `${by} may only look. To act, one must be among web.operators.`);
    }
    const reply = await this.client.callUnchecked(name, await readInput(request), { signal: request.signal, by });
    if (name !== 'site') return reply;
    return { ...Object(reply), ...this.serving, signedInAs: by, ...(right === 'read' && { readsOnly: true }) };
  }
}

async function readInput({ method, bytes, readBody }: PageRequest): Promise<unknown> {
  if (method !== 'POST') throw new HttpRefusal(405, 'WrongMethod', 'A call is a POST.');
  if (!(bytes <= BODY_BYTES)) {
    throw new HttpRefusal(413, 'LimitExceeded', `A call must state its length, of at most ${BODY_BYTES} bytes.`);
  }
  try {
    return JSON.parse(await readBody());
  } catch {
    throw new Refusal('InvalidInput', 'Bad input: the body is not JSON.');
  }
}

/** A person who opened a wrong address reads plain text. The page gets the error with its remedies. */
export function failure(path: string, error: unknown): Reply {
  const status = statusOf(error);
  return isCall(path)
    ? { status, type: 'application/json', body: JSON.stringify({ error: errorInfo(error) }) }
    : { status, type: 'text/plain', body: errorInfo(error).message };
}

function statusOf(error: unknown): number {
  if (error instanceof HttpRefusal) return error.status;
  if (error instanceof Refusal) return REFUSALS[error.name] === 'conflict' ? 409 : 400;
  return 502;
}
