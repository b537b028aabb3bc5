import type { Persistence } from '../model/job/answers.js';

export type { Persistence };

export interface ConnectorErrorOptions extends ErrorOptions {
  /** @default 'passing' */
  persistence?: Persistence;
  /**
   * Set when a submit surely started nothing, as when it was never sent or was answered with 401.
   * @default false
   */
  noEffect?: boolean;
  /**
   * The vendor's `Retry-After`.
   * @default Relatch's own back-off
   */
  retryAfterSeconds?: number;
}

/** A call that got no answer about the job. Its message is shown to users: name the cause and the fix, never a secret. */
export class ConnectorError extends Error {
  readonly persistence: Persistence;
  readonly noEffect: boolean;
  readonly retryAfterSeconds: number | undefined;

  /** A user's connector is bundled apart, with its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return typeof value === 'object' && value !== null && 'persistence' in value && 'noEffect' in value;
  }

  constructor(
    override readonly name: string,
    message: string,
    options: ConnectorErrorOptions = {},
  ) {
    super(message, options);
    this.persistence = options.persistence ?? 'passing';
    this.noEffect = options.noEffect ?? false;
    this.retryAfterSeconds = options.retryAfterSeconds;
  }
}

/** A call that had no effect, and that will fail the same way until a person acts. */
export function lasting(name: string, message: string): ConnectorError {
  return new ConnectorError(name, message, { persistence: 'lasting', noEffect: true });
}
