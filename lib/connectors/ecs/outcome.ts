import type { Container, Task } from '@aws-sdk/client-ecs';
import type { JobStatus } from '../connector.js';
import type { EcsRequest } from './request.js';

/** How a container ends when ECS stops it because the main one has ended: by itself, by SIGTERM or by SIGKILL. */
const QUIET_EXITS = [0, 143, 137];

/**
 * Exit code 0 is not enough for success: a container that ECS stops midway may well exit with 0. So the task must also
 * have stopped because a container ended, and that must not have been another one which failed.
 */
export function outcomeOf(task: Task, { container, essential }: EcsRequest): JobStatus {
  if (task.lastStatus !== 'STOPPED' && task.lastStatus !== 'DELETED') return { state: 'active', memo: null };
  const { containers = [], stopCode, stoppedReason } = task;
  const main = containers.find(({ name }) => name === container);
  const culprits = containers.filter(
    ({ name = '', exitCode = 0, reason }) =>
      essential.includes(name) && (!QUIET_EXITS.includes(exitCode) || reason?.includes('OutOfMemory')),
  );
  const ended = { output: { exitCode: main?.exitCode ?? null }, endedAt: task.stoppedAt?.getTime() };
  if (stopCode === 'EssentialContainerExited' && main?.exitCode === 0 && culprits.length === 0) {
    return { state: 'succeeded', ...ended };
  }
  const why = [stopCode, stoppedReason].filter(Boolean).join(': ') || 'it gave no reason';
  const message = [...[main ?? { name: container }, ...culprits].map(endOf), `ECS stopped the task: ${why}`].join(' ');
  return stopCode === 'UserInitiated'
    ? { state: 'cancelled', ...ended, error: { name: 'JobCancelled', message } }
    : { state: 'failed', ...ended, error: { name: 'JobFailed', message } };
}

function endOf({ name, exitCode, reason }: Container): string {
  const end = exitCode === undefined ? 'gave no exit code' : `exited with code ${exitCode}`;
  return `Container ${name} ${end}${reason ? ` (${reason})` : ''}.`;
}
