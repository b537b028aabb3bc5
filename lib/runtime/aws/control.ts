import {
  DescribeExecutionCommand,
  ExecutionAlreadyExists,
  ExecutionDoesNotExist,
  ListExecutionsCommand,
  SendTaskSuccessCommand,
  SFNClient,
  StartExecutionCommand,
  StopExecutionCommand,
} from '@aws-sdk/client-sfn';
import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import type { ControlContext, Executions } from '../context.js';
import { executionName } from '../names.js';
import { wakeLines } from '../waiting/wake.js';
import { baseContext, clientOptions, variable } from './base.js';

const SPENT_TOKEN = ['TaskTimedOut', 'TaskDoesNotExist', 'InvalidToken'];

function unlessMissing(error: unknown): undefined {
  if (error instanceof ExecutionDoesNotExist) return undefined;
  throw error;
}

function executions(machineArnPrefix: string): Executions {
  const client = new SFNClient(clientOptions);
  const executionArnPrefix = machineArnPrefix.replace(':stateMachine:', ':execution:');
  return {
    arnOf: (machine, name) => `${executionArnPrefix}${machine}:${name}`,
    async start(arn, input) {
      const stateMachineArn = machineArnPrefix + arn.slice(executionArnPrefix.length, arn.lastIndexOf(':'));
      try {
        await client.send(
          new StartExecutionCommand({ stateMachineArn, name: executionName(arn), input: JSON.stringify(input) }),
        );
        return 'running';
      } catch (error) {
        if (error instanceof ExecutionAlreadyExists) return 'closed';
        throw error;
      }
    },
    async describe(executionArn) {
      const found = await client.send(new DescribeExecutionCommand({ executionArn })).catch(unlessMissing);
      return found && { status: found.status ?? 'RUNNING', redrive: found.redriveCount ?? 0, error: found.error };
    },
    async running(machine) {
      const stateMachineArn = machineArnPrefix + machine;
      const { executions = [] } = await client.send(
        new ListExecutionsCommand({ stateMachineArn, statusFilter: 'RUNNING', maxResults: 1000 }),
      );
      return executions.flatMap(({ executionArn }) => executionArn ?? []);
    },
    async stop(executionArn, cause, error) {
      await client.send(new StopExecutionCommand({ executionArn, cause, error })).catch(unlessMissing);
    },
    async resume(taskToken) {
      try {
        await client.send(new SendTaskSuccessCommand({ taskToken, output: '{}' }));
        return true;
      } catch (error) {
        if (error instanceof Error && SPENT_TOKEN.includes(error.name)) return false;
        throw error;
      }
    },
  };
}

export function controlContext(): ControlContext {
  const sns = new SNSClient(clientOptions);
  const TopicArn = variable('RELATCH_TOPIC');
  const context: ControlContext = {
    ...baseContext(),
    wake: (lines) => wakeLines(context, lines),
    executions: executions(variable('RELATCH_MACHINES')),
    async publish({ subject, message }) {
      await sns.send(new PublishCommand({ TopicArn, Subject: subject, Message: message }));
    },
  };
  return context;
}
