import { randomUUID } from 'node:crypto';
import type { Json } from '../../model/json.js';
import { AwsError } from '../errors.js';
import type { Scope } from '../scope.js';
import type { StateFailure } from './failure.js';

/** AWS's tokens have up to 2,048 characters. A short one here would hide what it costs to store them. */
const TOKEN_LENGTH = 1024;
const TOKEN_SHAPE = /^task-[0-9a-f-]{36}A{983}$/;

export const newTaskToken = (): string => `task-${randomUUID()}`.padEnd(TOKEN_LENGTH, 'A');

interface WaitingTask {
  succeed(output: Json): void;
  fail(failure: StateFailure): void;
}

/** The Task states that are waiting for SendTaskSuccess or SendTaskFailure. */
export class TaskTokens {
  readonly #waiting = new Map<string, WaitingTask>();

  /** What is sent for the token, for as long as `scope` is open. */
  answerTo(token: string, scope: Scope): Promise<Json> {
    return new Promise((succeed, fail) => {
      this.#waiting.set(token, { succeed, fail });
      scope.defer(() => this.#waiting.delete(token));
    });
  }

  /** Spends a token. One whose task has been answered, has timed out or was stopped is refused as timed out. */
  take(token: string): WaitingTask {
    const task = this.#waiting.get(token);
    this.#waiting.delete(token);
    if (task) return task;
    if (TOKEN_SHAPE.test(token)) {
      throw new AwsError('TaskTimedOut', "Task Timed Out: 'Provided task does not exist anymore'");
    }
    throw new AwsError('InvalidToken', "Invalid Token: 'Invalid token'");
  }
}
