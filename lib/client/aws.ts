import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { InvokeCommand, LambdaClient, type LambdaClientConfig } from '@aws-sdk/client-lambda';
import { DescribeExecutionCommand, SFNClient, StartExecutionCommand } from '@aws-sdk/client-sfn';
import { errorInfo, Refusal } from '../model/errors.js';
import type { Right } from '../model/format/api.js';
import { type FunctionRole, functionName } from '../model/format/api.js';
import { SECOND } from '../model/time/time.js';
import { Table } from '../store/table.js';
import { explained, functionError } from './errors.js';

/** Where AWS is and who calls it. Whatever is left out comes from the SDK's usual sources. */
export interface AwsConfig {
  endpoint?: string;
  region?: string;
  credentials?: LambdaClientConfig['credentials'];
}

export interface ExecutionStatus {
  status: string;
  startedAt: number;
  error?: string;
  cause?: string;
}

function timeouts(requestTimeout: number) {
  return { requestHandler: { connectionTimeout: 10 * SECOND, requestTimeout, throwOnRequestTimeout: true } };
}

/** Every call that the client makes to AWS, with its errors explained. */
export class Aws {
  /** Whether the latest `ask` found that the caller has only a reader's rights. */
  readsOnly = false;
  private readonly lambda: LambdaClient;
  private readonly states: SFNClient;
  private readonly dynamo: DynamoDBClient;

  constructor(
    private readonly name: string,
    config: AwsConfig,
  ) {
    // An invocation's reply comes only when the function has ended.
    this.lambda = new LambdaClient({ ...timeouts(150 * SECOND), ...config });
    this.states = new SFNClient({ ...timeouts(30 * SECOND), ...config });
    this.dynamo = new DynamoDBClient({ ...timeouts(30 * SECOND), ...config });
  }

  region(): Promise<string> {
    return this.explaining('read', () => this.lambda.config.region());
  }

  read<T>(table: string, reads: (table: Table) => Promise<T>): Promise<T> {
    return this.explaining('read', () => reads(new Table(this.dynamo, table)));
  }

  /** For a request that changes nothing. IAM cannot tell requests apart, so readers have a function of their own. */
  async ask(role: FunctionRole, request: object): Promise<unknown> {
    try {
      const answer = await this.invoke(role, request, 'read');
      this.readsOnly = false;
      return answer;
    } catch (denial) {
      if (errorInfo(denial).name !== 'AccessDenied') throw denial;
      this.readsOnly = true;
      // A stack has that function only if it has a reader.
      return this.invoke('read', request, 'read').catch((error: unknown) => {
        throw errorInfo(error).name === 'NotDeployed' ? denial : error;
      });
    }
  }

  async invoke(role: FunctionRole, request: object, needs: Right = 'operate'): Promise<unknown> {
    const FunctionName = functionName(this.name, role);
    const command = new InvokeCommand({ FunctionName, Payload: JSON.stringify(request) });
    const reply = await this.explaining(needs, () => this.lambda.send(command));
    const payload = reply.Payload?.transformToString() || 'null';
    if (reply.FunctionError) throw functionError(FunctionName, payload);
    return JSON.parse(payload);
  }

  /** Safe to repeat with the same name. */
  async startExecution(stateMachineArn: string, name: string, input: object): Promise<void> {
    const command = new StartExecutionCommand({ stateMachineArn, name, input: JSON.stringify(input) });
    await this.explaining('operate', () => this.states.send(command)).catch(ignoring('ExecutionAlreadyExists'));
  }

  /** Undefined if there is none, which also happens just after a start: this read is eventually consistent. */
  async describeExecution(executionArn: string): Promise<ExecutionStatus | undefined> {
    const command = new DescribeExecutionCommand({ executionArn });
    const reply = await this.explaining('read', () => this.states.send(command)).catch(
      ignoring('ExecutionDoesNotExist'),
    );
    if (!reply) return undefined;
    const { status = 'RUNNING', startDate, error, cause } = reply;
    return { status, startedAt: startDate?.getTime() ?? 0, error, cause };
  }

  close(): void {
    for (const client of [this.lambda, this.states, this.dynamo]) client.destroy();
  }

  private async explaining<T>(needs: Right, call: () => Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      if (!['ResourceNotFoundException', 'StateMachineDoesNotExist'].includes(errorInfo(error).name)) {
        throw explained(error, needs);
      }
      throw new Refusal(
        'NotDeployed',
        `No Relatch named "${this.name}" is deployed in ${await this.region()} in this AWS account. ` +
          'Deploy it with "npx cdk deploy", name another with --name, choose another region with AWS_REGION, ' +
          'or add --local to run the app on this machine.',
        { cause: error },
      );
    }
  }
}

function ignoring(name: string): (error: unknown) => undefined {
  return (error) => {
    if (errorInfo(error).name !== name) throw error;
    return undefined;
  };
}
