import type { ClientRequest } from '../model/format/api.js';
import { parseInput } from '../operations/operation.js';
import { type Input, type OperationName, operationNamed, type Reply } from '../operations/table.js';
import type { AwsConfig } from './aws.js';
import { DeployedStack } from './deployed-stack.js';
import type { PollOptions } from './poll.js';

/** Calls operations on one deployed Relatch, or on the embedded engine if `config` has its endpoint. */
export class RelatchClient {
  readonly stack: DeployedStack;

  constructor(name: string, config: AwsConfig = {}) {
    this.stack = new DeployedStack(name, config);
  }

  /** Throws a `Refusal` for a request that will not be carried out, and an `AccessError` if AWS keeps it out. */
  call<Name extends OperationName>(name: Name, input: Input<Name>, waiting?: PollOptions): Promise<Reply<Name>> {
    return this.callUnchecked(name, input, waiting) as Promise<Reply<Name>>;
  }

  /** `call`, for input whose type is not known, such as a request's body. */
  async callUnchecked(name: OperationName, given: unknown, waiting: PollOptions = {}): Promise<unknown> {
    const { stack } = this;
    const operation = operationNamed(name);
    const input = parseInput(operation, given);
    const request: ClientRequest = { op: 'operate', name, input };
    const send = () =>
      operation.right === 'read' ? stack.aws.ask('control', request) : stack.aws.invoke('control', request);
    const answer = operation.inFunction && (await send());
    return operation.inClient(input, stack, { answer, waiting });
  }

  close(): void {
    this.stack.aws.close();
  }
}
