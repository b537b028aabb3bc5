import { pickSecret, secretName } from '../../connectors/code/secrets.js';
import type { AttemptCall, Call, Connector, ReadSecret } from '../../connectors/connector.js';
import { ConnectorError, lasting } from '../../connectors/connector-error.js';
import { secretIn } from '../../connectors/kit/pasted.js';
import { withoutSecrets } from '../../connectors/kit/redact.js';
import { errorInfo, Refusal } from '../../model/errors.js';
import type { JobHandle } from '../../model/format/attempt.js';
import type { WaitQueue } from '../../model/format/waiting.js';
import type { NoAnswer } from '../../model/job/answers.js';
import { describeIssues } from '../../model/parsing.js';
import type { Context, WakingContext } from '../context.js';
import { hasAnsweredBefore } from './known-addresses.js';

export interface Secrets {
  /** Where the secret is kept, for messages. */
  idOf(name: string): string;
  /** The secret's text, from a short-lived cache unless `fresh`. `id` is where it was kept when a job was started. */
  get(name: string, options?: { fresh?: boolean; id?: string }): Promise<string>;
}

/** With `waitQueueOf`, the end of a request's job wakes that queue, so its task parks in place of polling. */
export type RuntimeConnector = Connector & { waitQueueOf?(request: unknown): WaitQueue };

export interface VendorContext extends Context {
  connector(name: string): Promise<RuntimeConnector | undefined>;
  secrets: Secrets;
  vars(name: string): string | undefined;
  /** The vars that tasks bring themselves, for the CDK constructs in their options. Throws a `ConnectorError`. */
  deployedValues(names: readonly string[]): Promise<Record<string, string>>;
  /** Aborts shortly before the function times out. */
  signal: AbortSignal;
}

export type JobContext = VendorContext & WakingContext;

export type Asked<T> = { answer: T } | { failure: NoAnswer };

/** Makes one call to a connector with its credentials, and turns whatever it throws into "no answer". */
export async function callConnector<T>(
  context: VendorContext,
  target: { connector: string; credentials?: string; secretId?: string },
  use: (connector: RuntimeConnector, call: Call<unknown>) => Promise<T>,
): Promise<Asked<T>> {
  const { credentials: name, secretId: id } = target;
  let secret: string | undefined;
  try {
    const connector = await context.connector(target.connector);
    if (!connector) {
      throw lasting('UnknownConnector', `Connector "${target.connector}" is not deployed. List it in \`connectors\`.`);
    }
    secret = name && (await context.secrets.get(name, { id }));
    const credentials = name && secret !== undefined ? credentialsIn(context, connector, name, secret) : undefined;
    const readSecret = context.standIns ? undefined : secretReader(context.secrets);
    return { answer: await use(connector, { credentials, signal: context.signal, now: context.now, readSecret }) };
  } catch (error) {
    const failure = noAnswer(error, secret);
    if (failure.persistence === 'passing' || !name || secret === undefined) return { failure };
    // The cached secret may have been rotated or corrected since.
    const rotated = (await context.secrets.get(name, { fresh: true, id }).catch(() => secret)) !== secret;
    const isDown = failure.persistence === 'doubtful' && (await hasAnsweredBefore(context, secret));
    return { failure: rotated || isDown ? { ...failure, persistence: 'passing' } : failure };
  }
}

/** Never from the cache: a secret that has just been mended must work at the next attempt, as it does on Fargate. */
export function secretReader(secrets: Secrets): ReadSecret {
  return async (reference) => pickSecret(reference, await secrets.get(secretName(reference), { fresh: true }));
}

/** `callConnector` for one attempt of a task. */
export function askVendor<T>(
  context: VendorContext,
  handle: Omit<JobHandle, 'request'>,
  use: (connector: RuntimeConnector, call: AttemptCall<unknown>) => Promise<T>,
): Promise<Asked<T>> {
  const { key, since, timeoutSeconds } = handle;
  return callConnector(context, handle, (connector, call) => use(connector, { ...call, key, since, timeoutSeconds }));
}

const NOT_JSON =
  'it is not JSON. Write one object with nothing around it, straight double quotes, no comments, ' +
  'no comma after the last value, and \\n for a line break inside a value';

/** The latest reading of each secret. Reading a private key costs more than the rest of a poll. */
const parsedSecrets = new Map<string, { text: string; credentials: unknown }>();

function credentialsIn(context: VendorContext, connector: Connector, name: string, text: string): unknown {
  const key = `${connector.name} ${name}`;
  if (parsedSecrets.get(key)?.text !== text) {
    parsedSecrets.set(key, { text, credentials: parseSecret(context.secrets, connector.credentials, name, text) });
  }
  return parsedSecrets.get(key)?.credentials;
}

export function parseSecret(secrets: Secrets, schema: Connector['credentials'], name: string, text: string): unknown {
  const value = secretIn(text);
  const parsed = value === undefined ? undefined : schema?.safeParse(value);
  if (parsed?.success) return parsed.data;
  const problem = parsed ? describeIssues(parsed.error) : NOT_JSON;
  throw lasting('InvalidCredentials', `Credentials "${name}" (${secrets.idOf(name)}): ${problem}`);
}

export function noAnswer(thrown: unknown, secret?: string): NoAnswer {
  const info = errorInfo(thrown);
  const error = { ...info, message: withoutSecrets(info.message, secretIn(secret ?? '')) };
  if (thrown instanceof Refusal) return { error, persistence: 'lasting', noEffect: true };
  if (!(thrown instanceof ConnectorError)) return { error, persistence: 'passing', noEffect: false };
  const { persistence, noEffect, retryAfterSeconds } = thrown;
  return { error, persistence, noEffect, retryAfterSeconds };
}
