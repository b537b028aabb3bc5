import { Console } from 'node:console';
import files from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { devNull } from 'node:os';
import { Writable } from 'node:stream';
import { SHORTCUT_GLOBAL, type Shortcut } from '../../model/format/engine-shortcut.js';
import type { Cancel } from '../clock.js';
import type { WireReply, WireRequest } from '../wire-messages.js';
import { DirectRequest } from './direct-request.js';
import { createLoader } from './modules.js';
import { programsOf } from './programs.js';
import { socketOf } from './sockets.js';

/** What a function's code is given in place of the outside world. */
export interface Host {
  env: Record<string, string>;
  endpoint: string;
  now(): number;
  random(): number;
  /** `awaited` says that the invocation may have nothing to do until the timer fires. */
  timer(ms: number, fire: () => void, awaited: boolean): Cancel;
  callAws(request: WireRequest): Promise<WireReply>;
  shortcut: Shortcut;
  fetch: typeof fetch;
  /** Throws unless an invocation is under way. */
  assertRunning(): void;
  atEnd(cleanup: () => void): void;
  /** Whether the function has crashed, or the engine has closed. */
  isDead(): boolean;
  write(text: string): void;
  exit(reason: string): void;
}

class Timeout {
  constructor(readonly cancel: Cancel) {}
  ref = () => this;
  unref = () => this;
}

const clear = (timer?: Timeout | NodeJS.Timeout) => (timer instanceof Timeout ? timer.cancel() : clearTimeout(timer));

/** `target` with some of its properties replaced. */
function overlay<T extends object>(target: T, replaced: Record<PropertyKey, unknown>, traps?: ProxyHandler<T>): T {
  return new Proxy(target, {
    get: (_, key) => (Object.hasOwn(replaced, key) ? replaced[key] : Reflect.get(target, key)),
    set: (_, key, value) => Reflect.set(Object.hasOwn(replaced, key) ? replaced : target, key, value),
    ...traps,
  });
}

function guarded(client: typeof http | typeof https, host: Host) {
  const enginePort = new URL(host.endpoint).port;
  const open =
    (method: 'request' | 'get') =>
    (...args: [http.RequestOptions, (response: unknown) => void]) => {
      const [options, onResponse] = args;
      if (options.host === '127.0.0.1' && String(options.port) === enginePort) {
        return new DirectRequest(options, host.callAws).once('response', onResponse);
      }
      host.assertRunning();
      return client[method](...args);
    };
  return { ...client, request: open('request'), get: open('get') };
}

/** An AWS client reads its settings from the null device. A real read would let a virtual clock move by chance. */
function readFile(...args: Parameters<typeof files.readFile>): Promise<string | Buffer> {
  return args[0] === devNull ? Promise.resolve('') : files.readFile(...args);
}

/** A `require` whose modules live in `host`'s world: its environment, time, network and log. */
export function createSandbox(host: Host, entryFile: string): (id: string) => unknown {
  const output = new Writable({
    decodeStrings: false,
    write(chunk, _encoding, done) {
      host.write(String(chunk));
      done();
    },
  });
  const timeoutSignal = (ms: number): AbortSignal => {
    const controller = new AbortController();
    const expire = () => controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
    host.timer(ms, expire, false);
    return controller.signal;
  };
  const interval = (callback: (...args: unknown[]) => void, ms = 0, ...args: unknown[]): Timeout => {
    const arm = (): Cancel =>
      host.timer(
        Math.max(ms, 1),
        () => {
          cancel = arm();
          callback(...args);
        },
        false,
      );
    let cancel = arm();
    return new Timeout(() => cancel());
  };
  const globals: Record<string, unknown> = {
    process: overlay(process, {
      env: host.env,
      stdout: output,
      stderr: output,
      cwd: () => host.env.LAMBDA_TASK_ROOT,
      emitWarning: (warning: unknown) => host.write(`Warning: ${warning}\n`),
      exit(code = 0) {
        host.exit(`exit status ${code}`);
        throw new Error('The function has exited.');
      },
    }),
    console: new Console({ stdout: output, stderr: output }),
    fetch: host.fetch,
    [SHORTCUT_GLOBAL]: host.shortcut,
    Date: overlay(
      Date,
      { now: host.now },
      { construct: (_, args, subclass) => Reflect.construct(Date, args.length > 0 ? args : [host.now()], subclass) },
    ),
    Math: Object.create(Math, { random: { value: host.random } }),
    AbortSignal: overlay(AbortSignal, { timeout: timeoutSignal }),
    setTimeout: (callback: (...args: unknown[]) => void, ms = 0, ...args: unknown[]) =>
      new Timeout(host.timer(ms, () => callback(...args), true)),
    setInterval: interval,
    clearTimeout: clear,
    clearInterval: clear,
  };
  globals.globalThis = overlay(globalThis, globals);
  globals.global = globals.globalThis;
  const builtins = {
    process: globals.process,
    http: guarded(http, host),
    https: guarded(https, host),
    net: {
      ...net,
      Socket: overlay(net.Socket, {}, { construct: (...args) => socketOf(host, Reflect.construct(...args)) }),
    },
    child_process: programsOf(host),
    'fs/promises': { ...files, readFile },
  };
  return createLoader(globals, builtins)(entryFile);
}
