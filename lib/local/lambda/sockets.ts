import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import type { Cancel } from '../clock.js';

/** The host of a stand-in for a server that speaks no HTTP. It exists only for the functions that the engine runs. */
export const STAND_IN_HOST = 'stand-in.localhost';

/** A stand-in's answer to what a socket has written. With `askAgainMs`, more is to come. */
const socketReplySchema = z.object({ data: z.base64(), askAgainMs: z.number().optional() });
export type SocketReply = z.output<typeof socketReplySchema>;

interface Owner {
  fetch: typeof fetch;
  timer(ms: number, fire: () => void, awaited: boolean): Cancel;
  assertRunning(): void;
  atEnd(cleanup: () => void): void;
  isDead(): boolean;
}

/** Makes a new socket a function's own. It closes when the function dies, whose code would otherwise go on through it. */
export function socketOf(owner: Owner, socket: Socket): Socket {
  const { connect } = socket;
  return Object.assign(socket, {
    connect(...args: unknown[]) {
      owner.assertRunning();
      owner.atEnd(() => owner.isDead() && socket.destroy());
      const [port, host] = args;
      if (host !== STAND_IN_HOST) return Reflect.apply(connect, socket, args);
      return throughFetch(owner, socket, `http://127.0.0.1:${port}/${randomUUID()}`);
    },
  });
}

/** Sends each write as a request. So it passes the interceptor, meets a stand-in's faults, and lets a virtual clock move. */
function throughFetch(owner: Owner, socket: Socket, url: string): Socket {
  let cancelWait: Cancel | undefined;
  async function exchange(written: Buffer): Promise<void> {
    const body = JSON.stringify({ data: written.toString('base64') });
    const response = await owner.fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
    const { data, askAgainMs } = socketReplySchema.parse(
      JSON.parse(await text(response.body ?? new Blob([]).stream())),
    );
    if (socket.destroyed) return;
    if (askAgainMs !== undefined) cancelWait = owner.timer(askAgainMs, () => send(Buffer.alloc(0)), true);
    socket.push(Buffer.from(data, 'base64'));
  }
  function send(written: Buffer): void {
    exchange(written).catch(() => socket.destroy(Object.assign(new Error('read ECONNRESET'), { code: 'ECONNRESET' })));
  }

  socket._read = () => {};
  socket._write = (chunk: Buffer, _encoding, done) => done(void send(chunk));
  socket._writev = (writes, done) => done(void send(Buffer.concat(writes.map(({ chunk }) => chunk))));
  socket._final = (done) => done(void socket.push(null));
  socket.once('close', () => cancelWait?.());
  queueMicrotask(() => socket.emit('connect'));
  return socket;
}
