import { userInfo } from 'node:os';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { SECOND } from '../model/time/time.js';

// Who the command line says that it is, in the history of actions.

export async function localUser(): Promise<string> {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return `user ${process.getuid?.()}`;
  }
}

let caller: Promise<string> | undefined;

/** The ARN behind the AWS credentials. A network may have a route to Lambda and none to STS, and must still be able to act. */
export function awsCaller(): Promise<string> {
  caller ??= askSts()
    .catch(() => undefined)
    .then((arn) => arn ?? localUser());
  return caller;
}

async function askSts(): Promise<string | undefined> {
  const sts = new STSClient({ maxAttempts: 2 });
  try {
    return (await sts.send(new GetCallerIdentityCommand(), { abortSignal: AbortSignal.timeout(5 * SECOND) })).Arn;
  } finally {
    sts.destroy();
  }
}
