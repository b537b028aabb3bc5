import {
  DescribeExecutionCommand,
  ListExecutionsCommand,
  SFNClient,
  StartExecutionCommand,
  StopExecutionCommand,
} from '@aws-sdk/client-sfn';
import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { invoke } from '../../connectors/code/clients.js';
import { errorInfo } from '../../model/errors.js';
import { functionName } from '../../model/format/api.js';
import type { ControlContext, Executions } from '../context.js';
import { executionName } from '../names.js';
import { wakeAndAnnounce } from '../waiting/control-requests.js';
import { baseContext, clientOptions, variable } from './base.js';
import { resume } from './resume.js';
import { withShortcut } from './shortcut.js';
import { publicationOf } from './topic.js';

function unlessMissing(error: unknown): undefined {
  if (errorInfo(error).name === 'ExecutionDoesNotExist') return undefined;
  throw error;
}

function executions(machineArnPrefix: string): Executions {
  const client = withShortcut('states', new SFNClient(clientOptions));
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
        if (errorInfo(error).name === 'ExecutionAlreadyExists') return 'closed';
        throw error;
      }
    },
    // The name is taken, so this starts nothing, and it needs no right beyond those that were released.
    async hasLostMachine(arn) {
      try {
        await this.start(arn, {});
        return false;
      } catch (error) {
        if (['StateMachineDeleting', 'StateMachineDoesNotExist'].includes(errorInfo(error).name)) return true;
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
    resume: (token) => resume(client, token),
  };
}

export function controlContext(): ControlContext {
  const sns = new SNSClient(clientOptions);
  const TopicArn = variable('RELATCH_TOPIC');
  const context: ControlContext = {
    ...baseContext(),
    wake: (queues) => wakeAndAnnounce(context, queues),
    executions: executions(variable('RELATCH_MACHINES')),
    async publish(alert) {
      await sns.send(new PublishCommand({ TopicArn, ...publicationOf(alert) }));
    },
    async askToDeliver(to) {
      const FunctionName = functionName(context.deployment.name, 'recovery');
      const Payload = JSON.stringify({ op: 'deliver', to });
      await invoke(
        { FunctionName, InvocationType: 'Event', Payload },
        AbortSignal.timeout(clientOptions.requestHandler.requestTimeout),
      );
    },
  };
  return context;
}
