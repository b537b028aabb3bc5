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
    throw classify(error);
  }
}

export function classify(error: unknown): ConnectorError {
  const { name, message } = errorInfo(error);
  const said = `Step Functions answered ${name}: ${message}`;
  if (/AccessDenied|^KmsInvalidState/.test(name)) {
    const fix = "Grant the Relatch construct the right to start, describe and stop this state machine's executions.";
    return lasting('PermissionDenied', `${said} ${fix}`);
  }
  if (/Throttling|^ExecutionLimitExceeded$/.test(name))
    return new ConnectorError('RateLimited', said, { noEffect: true });
  return new ConnectorError('VendorUnavailable', said, { cause: error });
}
