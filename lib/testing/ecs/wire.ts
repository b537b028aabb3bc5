import * as z from 'zod';
import { epochSeconds } from '../kit/aws.js';
import type { JobPlan, StandInJob } from '../kit/stand-in.js';

export const runSchema = z.looseObject({
  cluster: z.string().default('default'),
  taskDefinition: z.string(),
  clientToken: z.string().max(64).optional(),
  startedBy: z.string().max(128).optional(),
  overrides: z
    .looseObject({
      containerOverrides: z
        .array(
          z.looseObject({
            name: z.string(),
            command: z.array(z.string()).optional(),
            environment: z.array(z.object({ name: z.string(), value: z.string() })).optional(),
          }),
        )
        .optional(),
    })
    .optional(),
});

/** The input of `RunTask`. */
export type EcsRequest = z.output<typeof runSchema>;

export interface EcsPlan extends JobPlan {
  /**
   * The exit code of the first container that the request overrides; `null` if it never ran.
   * @default 0, 1 or 143, by the outcome
   */
  exitCode?: number | null;
  /** @default `UserInitiated` for a task that was cancelled, else `EssentialContainerExited` */
  stopCode?: string;
  /** @default ECS's usual words */
  stoppedReason?: string;
  /**
   * The exit codes of the other containers, by name.
   * @default 143
   */
  otherExitCodes?: Record<string, number>;
  /**
   * The name of a container that was killed for its use of memory.
   * @default none
   */
  outOfMemory?: string;
}

export type EcsJob = StandInJob<EcsRequest, EcsPlan>;

const EXIT_CODES = { succeeded: 0, failed: 1, cancelled: 143 };

/** `stopReason` is that of a `StopTask`, if there was one. */
export function taskOnWire(job: EcsJob, defined: { name: string }[], stopReason: string | undefined) {
  const { id: taskArn, request, plan, state } = job;
  const main = request.overrides?.containerOverrides?.[0]?.name ?? defined[0]?.name;
  const others = defined.length > 1 ? defined.filter(({ name }) => name !== main) : [];
  const task = {
    taskArn,
    taskDefinitionArn: request.taskDefinition,
    startedBy: request.startedBy,
    createdAt: epochSeconds(job.startedAt),
    desiredStatus: state === 'running' && stopReason === undefined ? 'RUNNING' : 'STOPPED',
    lastStatus: job.reportedStatus ?? (state === 'running' ? 'RUNNING' : 'STOPPED'),
  };
  if (state === 'running') return { ...task, containers: [{ name: main }, ...others] };
  const { exitCode = EXIT_CODES[state] } = plan;
  const reasonOf = (name?: string) =>
    name === plan.outOfMemory ? 'OutOfMemoryError: Container killed due to memory usage' : undefined;
  const isStopped = state === 'cancelled';
  return {
    ...task,
    stoppedAt: epochSeconds(job.endedAt),
    stopCode: plan.stopCode ?? (isStopped ? 'UserInitiated' : 'EssentialContainerExited'),
    stoppedReason: plan.stoppedReason ?? (isStopped ? stopReason : 'Essential container in task exited'),
    // ECS lists them in no particular order.
    containers: [
      ...others.map(({ name }) => ({ name, exitCode: plan.otherExitCodes?.[name] ?? 143, reason: reasonOf(name) })),
      { name: main, exitCode: exitCode ?? undefined, reason: reasonOf(main) },
    ],
  };
}
