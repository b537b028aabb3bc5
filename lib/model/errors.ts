import type { Explanation, Remedy } from './remedies.js';

/** How an error appears in a task, a reply or an alert. */
export interface ErrorInfo extends Explanation {
  name: string;
}

/** Every reason for which a request is refused, and whether it was bad input or met other work. */
export const REFUSALS = {
  InvalidDag: 'input',
  InvalidInput: 'input',
  InvalidDate: 'input',
  InvalidParams: 'input',
  InvalidTemplate: 'input',
  LimitExceeded: 'input',
  UnknownDag: 'input',
  UnknownTask: 'input',
  UnknownRun: 'input',
  UnknownBackfill: 'input',
  NotDeployed: 'input',
  AlreadyRunningBackfill: 'conflict',
  RunInProgress: 'conflict',
  NothingToRetry: 'conflict',
  NothingToCancel: 'conflict',
  NothingToDismiss: 'conflict',
  ParamsDiffer: 'conflict',
  PlanChanged: 'conflict',
  NewerFormat: 'conflict',
} as const;

export type RefusalName = keyof typeof REFUSALS;

/** A request that Relatch will not carry out. Trying it again unchanged does not help. */
export class Refusal extends Error {
  readonly remedies: Remedy[] | undefined;

  constructor(
    override readonly name: RefusalName,
    message: string,
    options: ErrorOptions & { remedies?: Remedy[] } = {},
  ) {
    super(message, options);
    this.remedies = options.remedies;
  }
}

/** A refusal with one thing that the user can do about it. */
export function refusal(name: RefusalName, message: string, remedy: Remedy): Refusal {
  return new Refusal(name, message, { remedies: [remedy] });
}

/** Puts `subject` before the message of any refusal that `work` throws. */
export function within<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof Refusal
      ? new Refusal(error.name, `${subject}: ${error.message}`, { remedies: error.remedies })
      : error;
  }
}

/**
 * Fails an execution whose work has failed. It is thrown because a redrive enters the state that threw again, which it
 * does not do for a Fail state.
 */
export class WorkFailed extends Error {
  constructor(
    override readonly name: (typeof WORK_FAILURES)[number],
    document: object,
  ) {
    super(JSON.stringify(document));
    // Lambda puts the stack into the cause too, and a stack begins with the whole message.
    this.stack = name;
  }
}

export const WORK_FAILURES = ['RunFailed', 'BackfillFailed', 'Relatch.TaskFailed'] as const;

export function isRefusalName(name: string): name is RefusalName {
  return Object.hasOwn(REFUSALS, name);
}

export function errorInfo(error: unknown): ErrorInfo {
  if (error instanceof Refusal && error.remedies) {
    return { name: error.name, message: error.message, remedies: error.remedies };
  }
  return error instanceof Error
    ? { name: error.name, message: error.message }
    : { name: 'Error', message: String(error) };
}
