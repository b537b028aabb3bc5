/** What Snowflake leaves undocumented, or an account's setup decides. Change any of it at any time. */
export interface SnowflakeBehaviour {
  /**
   * The status for a handle that has expired.
   * @default 422
   */
  expiredStatus: 404 | 422;
  /**
   * The code for a handle that has expired: "not found", or "result expired", which comes with 422.
   * @default '000709'
   */
  expiredCode: '000709' | '000710';
  /**
   * How long a new handle is "not found".
   * @default 0
   */
  handleLagSeconds: number;
  /**
   * The status with which a network policy turns every request away.
   * @default no policy does
   */
  networkPolicyStatus: 401 | 403 | undefined;
  /**
   * The status with which a poll learns of a timeout.
   * @default 422
   */
  timeoutStatus: 408 | 422;
  /**
   * What a resend with `retry=true` does while the first batch runs.
   * @default 'runAgain'
   */
  resendWhileRunning: 'join' | 'runAgain';
  /**
   * What a resend with `retry=true` does after the first batch failed.
   * @default 'runAgain'
   */
  resendAfterFailure: 'join' | 'runAgain';
  /**
   * The answer to cancelling a batch that is over.
   * @default 'notFound'
   */
  cancelAfterEnd: 'ok' | 'notFound';
  /**
   * Whether an asynchronous submit is answered with the outcome when the batch is over at once, in place of a 202.
   * @default false
   */
  answersAtOnce: boolean;
  /**
   * Whether a single statement gets a parent and a child when the request allows any number.
   * @default false
   */
  wrapsSingleStatement: boolean;
  /**
   * Whether the role may read query history.
   * @default true
   */
  historyAllowed: boolean;
  /**
   * Whether a search of history is answered with a 202 first.
   * @default false
   */
  historyDeferred: boolean;
  /**
   * How long a query takes to show in history.
   * @default 0
   */
  historyLagSeconds: number;
  /**
   * How much longer a batch takes to show there than its statements.
   * @default 0
   */
  parentLagSeconds: number;
  /**
   * The text that history shows for a query, which Snowflake may trim, mask or redact.
   * @default the text as sent
   */
  historyText: (sql: string) => string;
}

export const USUAL_BEHAVIOUR: SnowflakeBehaviour = {
  expiredStatus: 422,
  expiredCode: '000709',
  handleLagSeconds: 0,
  networkPolicyStatus: undefined,
  timeoutStatus: 422,
  resendWhileRunning: 'runAgain',
  resendAfterFailure: 'runAgain',
  cancelAfterEnd: 'notFound',
  answersAtOnce: false,
  wrapsSingleStatement: false,
  historyAllowed: true,
  historyDeferred: false,
  historyLagSeconds: 0,
  parentLagSeconds: 0,
  historyText: (sql) => sql,
};
