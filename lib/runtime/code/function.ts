import { invoke } from '../../connectors/code/clients.js';
import { errorIn } from '../../connectors/code/lambda-error.js';
import { FUNCTION } from '../../connectors/code/options.js';
import { notStarted, UNANSWERED } from '../../connectors/code/status.js';
import { ConnectorError } from '../../connectors/connector-error.js';
import { consoleUrl, httpStatusOf, outputOf } from '../../connectors/kit/aws.js';
import { neverConnected } from '../../connectors/kit/aws-connections.js';
import { located } from '../../connectors/kit/aws-resource.js';
import { type ErrorInfo, errorInfo } from '../../model/errors.js';
import { type CodeEnd, type FunctionRun, LAMBDA_TIMEOUT } from '../../model/format/code.js';
import { MINUTE, SECOND } from '../../model/time/time.js';
import type { RunnerContext, Work } from './runner.js';

/** From the claim until the call is made, and from there until the function has started. */
const [SENDING, STARTING] = [30 * SECOND, MINUTE];
const STORING = 3 * SECOND;

/** Refusals that pass, and that Lambda makes before the function runs. It gives several of them a 408 or a 5xx status. */
const NOT_NOW = [
  /^(TooManyRequests|ServiceQuotaExceeded|ResourceNotReady|ResourceConflict|CodeArtifactUserPending)/,
  /^(ENI|EC2Throttled|EC2Unexpected|SubnetIPAddressLimitReached)/,
  /^SnapStart(NotReady|Timeout|RegenerationFailure)/,
  /^(EFS|S3Files)Mount(Connectivity|Timeout)/,
];
/** Refusals with a 5xx status that come from how the function is set up. */
const MISCONFIGURED = /^(KMS|Invalid|EC2AccessDenied)/;

/** Calls the user's function and waits for its reply. */
export function functionWork(context: RunnerContext, run: FunctionRun): Work {
  const { name, region } = located(FUNCTION, run.function);
  const sendBy = context.now() + SENDING;
  const runsUntil = sendBy + STARTING + LAMBDA_TIMEOUT;
  return {
    url: consoleUrl(`lambda/home#/functions/${name.split(':')[0]}?tab=monitoring`, region),
    runsUntil,
    async begin() {
      if (context.now() > sendBy) return { end: notStarted('The runner was too slow to claim the attempt.') };
      try {
        const signal = AbortSignal.timeout(context.deadline - STORING - context.now());
        return {
          end: endOf(await invoke({ FunctionName: run.function, Payload: JSON.stringify(run.input) }, signal, region)),
        };
      } catch (error) {
        const end = refusalIn(error, run.function);
        if (end) return { end };
        // A function runs on when its caller has lost it.
        const message = `${UNANSWERED.message} The call ended with: ${errorInfo(error).message}`;
        return { end: { state: 'failed', error: { ...UNANSWERED, message } }, runsUntil };
      }
    },
  };
}

/** Asks Lambda whether the runner may call the function, which does not run it. */
export async function checkFunction(name: string): Promise<void> {
  const { region } = located(FUNCTION, name);
  await invoke({ FunctionName: name, InvocationType: 'DryRun' }, AbortSignal.timeout(20 * SECOND), region).catch(
    (error) => {
      const said = refusalIn(error, name)?.error ?? errorInfo(error);
      throw new ConnectorError(said.name, said.message);
    },
  );
}

function endOf({ failed, text }: { failed: boolean; text: string }): CodeEnd {
  if (!failed) return { state: 'succeeded', output: replyIn(text) };
  const { name, message, frames } = errorIn(text);
  const isTimeout = name === 'Sandbox.Timedout' || /Task timed out after [\d.]+ seconds$/.test(message);
  const isDeath = /^Runtime\.(ExitError|OutOfMemory)$/.test(name);
  const kind = isTimeout ? 'CodeTimedOut' : isDeath ? 'CodeDied' : name;
  return { state: 'failed', error: { name: kind, message: [message, ...frames].join('\n') } };
}

/** A function that returns nothing replies with `null`, and one on a custom runtime may reply with any text. */
function replyIn(text: string) {
  try {
    return outputOf(text === '' || text === 'null' ? undefined : text);
  } catch {
    return { result: text };
  }
}

type Failure = CodeEnd & { error: ErrorInfo };

/** Undefined unless it is sure that the function did not run. */
function refusalIn(error: unknown, called: string): Failure | undefined {
  const { name, message } = errorInfo(error);
  const said = `Lambda did not run ${called}: ${name}: ${message}`;
  const status = httpStatusOf(error) ?? 0;
  const failed = (kind: string, text = said): Failure => ({ state: 'failed', error: { name: kind, message: text } });
  if (error instanceof ConnectorError && error.noEffect) return failed(name, message);
  if (status === 429 || NOT_NOW.some((names) => names.test(name)) || neverConnected(error)) return notStarted(said);
  if (name === 'ResourceNotFoundException') return failed('UnknownFunction');
  if (status === 401 || status === 403) return failed('PermissionDenied');
  return (status >= 400 && status < 500 && status !== 408) || MISCONFIGURED.test(name)
    ? failed('JobRejected')
    : undefined;
}
