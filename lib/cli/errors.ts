import { AccessError } from '../client/errors.js';
import { REFUSALS, Refusal } from '../model/errors.js';

export const EXIT = { done: 0, failed: 1, input: 2, conflict: 3, interrupted: 130 } as const;

/** Why a command stopped, where the reason lies on this machine and not with the deployment. */
export class CommandError extends Error {
  constructor(
    override readonly name: string,
    message: string,
    readonly exitCode: number = EXIT.input,
  ) {
    super(message);
  }
}

export function exitCodeOf(error: unknown): number {
  if (error instanceof Refusal) return EXIT[REFUSALS[error.name]];
  if (error instanceof CommandError) return error.exitCode;
  return error instanceof AccessError ? EXIT.input : EXIT.failed;
}
