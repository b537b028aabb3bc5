import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';
import * as z from 'zod';
import { errorInfo } from '../../model/errors.js';
import { type CodeEnd, codeEndSchema } from '../../model/format/code.js';
import { type EntryRun, entryRunSchema } from '../../model/format/launch.js';
import { Hider } from '../../model/hiding.js';
import { callEntry } from './call-entry.js';
import { guardGroup, MARK } from './process-group.js';
import type { RunningCode } from './supervise.js';

// An entry in a process of its own. Both sides are here: the parent's, and then the child's.

const LINE_LENGTH = 16_000;
const DRAINING_MS = 1000;

const orderSchema = z.union([
  z.object({ run: entryRunSchema, file: z.string() }),
  z.object({ abort: z.object({ name: z.string(), message: z.string() }) }),
]);

export interface EntryProcess {
  run: EntryRun;
  /** The entry's bundle, and that of lambdas/launcher.ts. */
  file: string;
  launcher: string;
  cwd: string;
  secrets: Record<string, string>;
  write(lines: string[]): void;
}

export function startEntryProcess(
  { run, file, launcher, cwd, secrets, write }: EntryProcess,
  signal: AbortSignal,
): RunningCode {
  // On Lambda, these flags tell Node how much memory there is.
  const flags = process.execArgv.filter((flag) => flag.startsWith('--max-'));
  const child = spawn(process.execPath, [...flags, launcher, 'call'], {
    cwd,
    env: { ...process.env, ...secrets, [MARK]: run.key },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const kill = guardGroup(child, run.key);
  const tell = (order: z.input<typeof orderSchema>) => child.send(order, () => {});
  tell({ run: { ...run, share: undefined }, file });
  signal.addEventListener('abort', () => tell({ abort: errorInfo(signal.reason) }));

  let said: CodeEnd | undefined;
  child.on('message', (message) => {
    said = codeEndSchema.safeParse(message).data ?? said;
  });
  const hider = new Hider(secrets);
  const copied = Promise.all([child.stdout, child.stderr].map((pipe) => pipe && copyLines(pipe, hider, write)));
  const ended = once(child, 'exit').then(async ([code, killedBy]) => {
    kill();
    // A program that has left the group may hold the pipes open for ever.
    await Promise.race([copied, pause(DRAINING_MS, undefined, { ref: false })]);
    return said ?? death(code, killedBy);
  });
  return { ended, kill };
}

function death(code: number | null, signal: string | null): CodeEnd {
  // V8 aborts when its heap is full, and the system kills.
  if (signal === 'SIGKILL' || signal === 'SIGABRT') {
    const message = `The code's process ended with ${signal}, as it does when memory runs out. Raise code.memoryMb.`;
    return { state: 'failed', error: { name: 'CodeDied', message } };
  }
  const how = signal ? `was killed with ${signal}` : `exited with code ${code}`;
  return { state: 'failed', error: { name: 'CodeDied', message: `The code's process ${how} before it had returned.` } };
}

async function copyLines(pipe: Readable, hider: Hider, write: EntryProcess['write']): Promise<void> {
  const pieces = (line: string) => line.replaceAll('\r', '').match(new RegExp(`.{1,${LINE_LENGTH}}`, 'gs')) ?? [''];
  let rest = '';
  for await (const text of pipe.setEncoding('utf8')) {
    // A progress bar redraws its line after a carriage return, and may never end it.
    const lines = hider.hide(rest + text).split(/\n|(?<=[^\r\n])\r+(?=[^\r\n])/);
    const open = lines.pop() ?? '';
    // A secret may have arrived in part, so an endless line keeps back as much as the longest one takes.
    const ready = Math.floor(Math.max(0, open.length - hider.longest) / LINE_LENGTH) * LINE_LENGTH;
    rest = open.slice(ready);
    write([...lines, ...(ready ? [open.slice(0, ready)] : [])].flatMap(pieces));
  }
  if (rest) write(pieces(rest));
}

/** The child's main program. */
export function serveEntry(): void {
  const stop = new AbortController();
  process.on('message', async (message) => {
    const order = orderSchema.parse(message);
    if ('abort' in order) return stop.abort(Object.assign(new Error(), order.abort));
    const end = await callEntry(order.run, order.file, stop.signal);
    // For whatever the code has left running. Not after a success, which a listener might undo.
    if (end.state !== 'succeeded') stop.abort(Object.assign(new Error(), end.error));
    await new Promise((sent) => process.send?.(end, sent));
    await Promise.all(
      [process.stdout, process.stderr].map((pipe) => new Promise((flushed) => pipe.write('', flushed))),
    );
    process.exit(0);
  });
}
