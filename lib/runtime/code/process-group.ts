import { type ChildProcess, spawn } from 'node:child_process';

/** Every descendant inherits this variable, also one that has left the process group. */
export const MARK = 'RELATCH_ATTEMPT';

const GUARD = `read -r _; kill -s KILL -- "-$0"
for file in $(grep -lzxF "$1" /proc/[0-9]*/environ); do file=\${file#/proc/}; kill -s KILL "\${file%/*}"; done`;

/**
 * For a child that was started `detached`, and so leads a process group. Gives a function that kills the group, and
 * every process whose `MARK` is `key`. A shell does that when its input closes, which also happens if this process is
 * killed.
 */
export function guardGroup(child: ChildProcess, key = 'none'): () => void {
  if (process.platform === 'win32') return () => void child.kill('SIGKILL');
  const words = ['-c', GUARD, `${child.pid}`, `${MARK}=${key}`];
  const guard = spawn('/bin/sh', words, { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  return () => void guard.stdin.destroy();
}
