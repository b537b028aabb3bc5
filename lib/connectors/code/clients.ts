import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { InvokeCommandInput } from '@aws-sdk/client-lambda';
import { ENGINE_VARIABLE, LAMBDA_TIMEOUT } from '../../model/format/code.js';
import { Table } from '../../store/table.js';
import { awsClients, oddReply } from '../kit/aws.js';

// The clients of both the job function's connectors and the runner.

/** With `--local --aws` the runner's environment leads the user's code to their account, and Relatch's own calls must not follow. */
function onEngine() {
  const endpoint = process.env[ENGINE_VARIABLE];
  return endpoint ? { endpoint, credentials: { accessKeyId: 'local', secretAccessKey: 'local' } } : {};
}

let table: Table | undefined;

/**
 * The table of claims. A code task has no vendor to ask about its job, so its connector reads the claim that the runner
 * stores.
 */
export function claimsTable(): Table {
  table ??= new Table(
    new DynamoDBClient({
      ...onEngine(),
      requestHandler: { connectionTimeout: 5000, requestTimeout: 5000, throwOnRequestTimeout: true },
    }),
    process.env.RELATCH_TABLE ?? '',
  );
  return table;
}

const lambdaIn = awsClients(
  () => import('./sdk.js'),
  (sdk, options) =>
    new sdk.LambdaClient({
      ...options,
      ...onEngine(),
      requestHandler: { ...options.requestHandler, requestTimeout: LAMBDA_TIMEOUT },
    }),
);

/** Sends one `Invoke`, and never a second. `failed` says that the function threw or died. */
export async function invoke(input: InvokeCommandInput, abortSignal: AbortSignal, region?: string) {
  const { sdk, client } = await lambdaIn(region);
  const { FunctionError, Payload, $metadata } = await client.send(new sdk.InvokeCommand(input), { abortSignal });
  // A function may reply with anything, so only this tells its reply from a proxy's page.
  if (!$metadata.requestId) throw oddReply('Lambda', 'a request id');
  return { failed: Boolean(FunctionError), text: Buffer.from(Payload ?? []).toString() };
}
