/**
 * Whether asking again can help.
 * - `passing`: an outage, such as a 429, a 5xx, a reset or a timeout.
 * - `doubtful`: an outage or a wrong URL, such as a refused connection or a web page where JSON was due.
 * - `lasting`: nothing changes until a person acts, as with refused credentials.
 * - `final`: the vendor can never answer this question with these rights, so waiting is pointless.
 */
export type Persistence = 'passing' | 'doubtful' | 'lasting' | 'final';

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
