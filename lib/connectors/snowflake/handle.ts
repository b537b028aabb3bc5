import type { ErrorInfo } from '../../model/errors.js';
import { ConnectorError } from '../connector-error.js';
import type { Reply } from '../kit/http.js';
import { type Answer, answerSchema, describeAnswer, noAnswer, type SnowflakeCall, statements } from './api.js';
import { type Result, resultSchema } from './results.js';

export const NOT_FOUND = '000709';
export const RESULT_EXPIRED = '000710';
const CANCELLED = '000604';
const TIMED_OUT = '000630';
const SUCCEEDED = '090001';
const SUCCEEDED_WITH_PARTIAL_RESULT = '391908';

export type Ended = { state: 'failed' | 'cancelled'; error: ErrorInfo };

/** What Snowflake says about one statement handle. */
export type HandleState =
  | { state: 'active' }
  | { state: 'succeeded'; result: Result; partial: boolean }
  | Ended
  | { state: 'unknown' }
  /** Snowflake knows the statement, but no longer has the result that would say how it ended. */
  | { state: 'expired' }
  | { state: 'tooLarge' };

export async function askHandle(handle: string, call: SnowflakeCall): Promise<HandleState> {
  try {
    return readHandle(await statements({ method: 'GET', path: `/${encodeURIComponent(handle)}` }, call));
  } catch (error) {
    if (error instanceof ConnectorError && error.name === 'ReplyTooLarge') return { state: 'tooLarge' };
    throw error;
  }
}

/** There is no status field: the state is the HTTP status together with `code`. */
function readHandle(reply: Reply): HandleState {
  const { status } = reply;
  const answer = reply.match(answerSchema);
  if (status === 404) return { state: 'unknown' };
  if (!answer) throw noAnswer(reply);
  if (status === 422 && answer.code === NOT_FOUND) return { state: 'unknown' };
  if (status === 422 && answer.code === RESULT_EXPIRED) return { state: 'expired' };
  if (status === 422 || (status === 200 && answer.code === CANCELLED)) return ended(answer);
  if (status === 408 && (answer.statementHandle || answer.code === TIMED_OUT)) return ended(answer, true);
  if (status === 200 && [SUCCEEDED, SUCCEEDED_WITH_PARTIAL_RESULT].includes(answer.code)) {
    return { state: 'succeeded', result: reply.parse(resultSchema), partial: answer.code !== SUCCEEDED };
  }
  // A 429 about a handle can mean "not finished".
  if (status === 202 || ([200, 429].includes(status) && answer.statementHandle)) return { state: 'active' };
  throw noAnswer(reply);
}

export function ended(answer: Answer, timedOut = answer.code === TIMED_OUT): Ended {
  const message = describeAnswer(answer);
  if (timedOut) return { state: 'failed', error: { name: 'SnowflakeStatementTimedOut', message } };
  return answer.code === CANCELLED
    ? { state: 'cancelled', error: { name: 'SnowflakeStatementCancelled', message } }
    : { state: 'failed', error: { name: 'SnowflakeStatementFailed', message } };
}
