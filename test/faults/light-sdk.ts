import { randomUUID } from 'node:crypto';
import http from 'node:http';

// Takes the AWS SDK's place in the soak, where loading and running the real one would be most of the time. It keeps
// what bears on races: the wire format, the timeout, resends, and a transaction's token.

const { hostname: host, port } = new URL(process.env.AWS_ENDPOINT_URL);

const errorClass = (name) => ({ [Symbol.hasInstance]: (error) => error?.name === name });
export const ResourceNotFoundException = errorClass('ResourceNotFoundException');

function exchange(headers, body, timeout, path = '/') {
  return new Promise((resolve, reject) => {
    const request = http.request({ host, port, path, headers }, (response) => {
      clearTimeout(timer);
      resolve({ status: response.statusCode, text: Buffer.isBuffer(response) ? String(response) : '' });
    });
    const timer = setTimeout(() => request.destroy(new Error('The request timed out.')), timeout);
    request.on('error', (error) => {
      clearTimeout(timer);
      reject(error);
    });
    request.end(body);
  });
}

class Client {
  /** It takes no shortcut. */
  middlewareStack = { add() {} };

  constructor({ maxAttempts = 4, requestHandler }) {
    Object.assign(this, { maxAttempts, timeout: requestHandler.requestTimeout });
  }

  async send({ headers, body, read }) {
    for (let attempt = 1; ; attempt++) {
      const { status = 500, text, cut } = await exchange(headers, body, this.timeout).catch((cut) => ({ cut }));
      if (status === 200) return read(text);
      const { __type: name, ...fields } = text?.startsWith('{') ? JSON.parse(text) : {};
      const error = cut ?? Object.assign(new Error(), { name }, fields);
      if (attempt === this.maxAttempts || (status < 500 && name !== 'ThrottlingException')) throw error;
      await new Promise((resolve) => setTimeout(resolve, Math.random() * 100 * 2 ** (attempt - 1)));
    }
  }
}

export { Client as DynamoDBClient, Client as SecretsManagerClient, Client as SFNClient, Client as SNSClient };

const command = (target, write = JSON.stringify) =>
  class {
    constructor(input) {
      Object.assign(this, { headers: { 'x-amz-target': target }, body: write(input), read: JSON.parse });
    }
  };

export const GetItemCommand = command('DynamoDB_20120810.GetItem');
export const PutItemCommand = command('DynamoDB_20120810.PutItem');
export const QueryCommand = command('DynamoDB_20120810.Query');
export const TransactWriteItemsCommand = command('DynamoDB_20120810.TransactWriteItems', (input) =>
  JSON.stringify({ ...input, ClientRequestToken: randomUUID() }),
);
export const StartExecutionCommand = command('AWSStepFunctions.StartExecution');
export const DescribeExecutionCommand = command('AWSStepFunctions.DescribeExecution');
export const DescribeStateMachineCommand = command('AWSStepFunctions.DescribeStateMachine');
export const ListExecutionsCommand = command('AWSStepFunctions.ListExecutions');
export const StopExecutionCommand = command('AWSStepFunctions.StopExecution');
export const SendTaskSuccessCommand = command('AWSStepFunctions.SendTaskSuccess');
export const SendTaskFailureCommand = command('AWSStepFunctions.SendTaskFailure');
export const PutSecretValueCommand = command('secretsmanager.PutSecretValue');
export const GetSecretValueCommand = command('secretsmanager.GetSecretValue');

export class PublishCommand {
  headers = { 'content-type': 'application/x-www-form-urlencoded' };
  read = () => ({});

  constructor(input) {
    this.body = String(new URLSearchParams({ Action: 'Publish', ...input }));
  }
}

export class InvokeCommand {
  constructor(readonly input) {}
}

/** Only for a function that asks another to deliver alerts, which it does once and without waiting. */
export class LambdaClient {
  async send({ input: { FunctionName, InvocationType, Payload } }) {
    const path = `/2015-03-31/functions/${FunctionName}/invocations`;
    const { status } = await exchange({ 'x-amz-invocation-type': InvocationType }, Payload, 5000, path);
    if (status !== 202) throw new Error(`Lambda answered ${status}.`);
    return { $metadata: { requestId: 'light' } };
  }
}
