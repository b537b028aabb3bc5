import type { DescribeExecutionOutput, SFNClient } from '@aws-sdk/client-sfn';
import { errorInfo } from '../../model/errors.js';
import { ConnectorError, lasting } from '../connector-error.js';

type Sdk = typeof import('./sdk.js');

const clients = new Map<string | undefined, SFNClient>();

export function regionOf(arn: string): string | undefined {
  return arn.split(':')[3];
}

/** The SDK is loaded on first use, so that defining a dag or polling another vendor does not pay for it. */
export async function connect(arn: string): Promise<{ sdk: Sdk; client: SFNClient }> {
  const sdk = await import('./sdk.js');
  const region = regionOf(arn);
  const requestHandler = { connectionTimeout: 5000, requestTimeout: 20_000, throwOnRequestTimeout: true };
  const client = clients.get(region) ?? new sdk.SFNClient({ region, maxAttempts: 1, requestHandler });
  clients.set(region, client);
  return { sdk, client };
}

export async function describe(
  executionArn: string,
  signal: AbortSignal,
): Promise<DescribeExecutionOutput | undefined> {
  const { sdk, client } = await connect(executionArn);
  try {
    return await client.send(new sdk.DescribeExecutionCommand({ executionArn }), { abortSignal: signal });
  } catch (error) {
    if (errorInfo(error).name === 'ExecutionDoesNotExist') return undefined;
    throw classify(error, 'DescribeExecution', executionArn);
  }
}

type Action = 'StartExecution' | 'DescribeExecution' | 'StopExecution';

export function classify(error: unknown, action: Action, arn: string): ConnectorError {
  const { name, message } = errorInfo(error);
  const said = `Step Functions answered ${name}: ${message}`;
  if (/^Kms(AccessDenied|InvalidState)/.test(name)) {
    return lasting('PermissionDenied', `${said} Enable the state machine's key, and call key.grantDecrypt(relatch).`);
  }
  if (name.includes('AccessDenied')) return lasting('PermissionDenied', `${missingRight(action, arn)} ${said}`);
  if (/Throttling|^ExecutionLimitExceeded$/.test(name))
    return new ConnectorError('RateLimited', said, { noEffect: true });
  return new ConnectorError('VendorUnavailable', said, { cause: error });
}

/** Rights follow the deployed tasks, so a deployment can take away one that a running job still needs. */
function missingRight(action: Action, arn: string): string {
  const grant =
    action === 'StartExecution'
      ? 'machine.grantStartExecution(relatch)'
      : "machine.grantExecution(relatch, 'states:DescribeExecution', 'states:StopExecution')";
  return (
    `Relatch lacks states:${action} on ${arn}. A deployment takes that right away when no task names the state machine any more. ` +
    `To give it back, deploy a task that names it, or ${grant}.`
  );
}
