import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';

/** Calls `onMessage` for each whole message of the protocol. A client's first has no type before its length. */
function splitMessages(socket, isClient, onMessage) {
  let [held, typeBytes] = [Buffer.alloc(0), isClient ? 0 : 1];
  socket.on('data', (chunk) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= typeBytes + 4 && held.length >= typeBytes + held.readInt32BE(typeBytes)) {
      const length = typeBytes + held.readInt32BE(typeBytes);
      onMessage(held.subarray(0, length));
      [held, typeBytes] = [held.subarray(length), 1];
    }
  });
}

/** The same for each task: a query's words without its values, and for any other message its type. */
function kindOf(message) {
  const type = message.toString('latin1', 0, 1);
  return type === 'Q' ? message.toString('utf8', 5).replace(/'[^']*'|\d/g, '') : type;
}

/**
 * Stands between clients and the server. Each message that passes either way is a *point*, named by the client's last
 * message, its place after that, and how often that has occurred.
 */
export async function startProxy({ url, port }) {
  let [passed, strike] = [[], undefined];
  const sockets = new Set();
  const proxy = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const server = connect({ port, host: '127.0.0.1', noDelay: true });
    let [isCut, request, place] = [false, '', 0];
    const cut = () => [client, server].map((socket) => socket.end());

    function carry(message, to) {
      if (isCut) return;
      [request, place] = to === server ? [kindOf(message), 0] : [request, place + 1];
      const name = `${request} +${place} #`;
      passed.push(name + passed.filter((point) => point.startsWith(name)).length);
      if (passed.at(-1) !== strike?.point) return to.write(message);
      isCut = true;
      strike.done = strike.more().then(cut);
    }

    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(from);
      from.on('error', cut).on('end', () => isCut || to.end());
      from.on('close', () => sockets.delete(from));
      splitMessages(from, from === client, (message) => carry(message, to));
    }
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return {
    url: url.replace(`:${port}/`, `:${proxy.address().port}/`),
    /** Does `work`, and gives the points that it reached. At `point` the message is dropped, `more` is done, and the connection is cut. */
    async during(work, point?, more?) {
      [passed, strike] = [[], { point, more }];
      await work();
      while (sockets.size > 0) await pause(1);
      await strike.done;
      return passed;
    },
    close() {
      for (const socket of sockets) socket.destroy();
      proxy.close();
    },
  };
}
