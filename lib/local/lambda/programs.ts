import childProcess, { type ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { promisify } from 'node:util';
import { guardGroup } from '../../runtime/code/process-group.js';

// On Lambda, a program that the code starts gets the function's environment and cannot outlive it. Here it would get
// the user's shell with its AWS keys, and could still be at work when the task's next attempt begins.

interface Parent {
  env: Record<string, string>;
  /** Runs `cleanup` when the present invocation ends, or at once if there is none. */
  atEnd(cleanup: () => void): void;
}

type Starter = ((...args: unknown[]) => unknown) & { [promisify.custom]?: Starter };
/** Every way to start a program ends in this method, and `exec` lets no `detached` option through to it. */
type Unstarted = ChildProcess & { spawn(options: object): unknown };

const STARTERS = ['spawn', 'spawnSync', 'exec', 'execSync', 'execFile', 'execFileSync', 'fork'] as const;

/** `node:child_process` for a function's code. */
export function programsOf(parent: Parent): object {
  const adopt = (message: unknown) => endWithInvocation((message as { process: Unstarted }).process, parent);
  const wrap =
    (start: Starter): Starter =>
    (...args) => {
      subscribe('child_process', adopt);
      try {
        return start(...withDefaults(args, { env: parent.env, cwd: parent.env.LAMBDA_TASK_ROOT }));
      } finally {
        unsubscribe('child_process', adopt);
      }
    };
  const starterFor = (name: (typeof STARTERS)[number]): Starter => {
    const start = childProcess[name] as Starter;
    const promised = start[promisify.custom];
    return Object.assign(wrap(start), promised && { [promisify.custom]: wrap(promised) });
  };
  return { ...childProcess, ...Object.fromEntries(STARTERS.map((name) => [name, starterFor(name)])) };
}

/** The arguments are a command, and then any of a list of words, options and a callback. */
function withDefaults([command, ...rest]: unknown[], defaults: object): unknown[] {
  const words = rest.filter((each) => Array.isArray(each));
  const callback = rest.filter((each) => typeof each === 'function');
  const options = rest.find((each) => each && typeof each === 'object' && !Array.isArray(each));
  return [command, ...words, { ...defaults, ...Object(options) }, ...callback];
}

/** Gives the program a process group, so that whatever it starts in turn is ended too. */
function endWithInvocation(child: Unstarted, parent: Parent): void {
  const { spawn } = child;
  child.spawn = (options) => spawn.call(child, { ...options, detached: process.platform !== 'win32' });
  child.once('spawn', () => parent.atEnd(guardGroup(child)));
}
