import type { ClientRequest } from '../model/format/api.js';
import { type CallOptions, parseInput } from '../operations/operation.js';
import { type Input, type OperationName, operationNamed, type Reply } from '../operations/table.js';
import type { AwsConfig } from './aws.js';
import { DeployedStack } from './deployed-stack.js';

/** Calls operations on one deployed Relatch, or on the embedded engine if `config` has its endpoint. */
export class RelatchClient {
  readonly stack: DeployedStack;

  /** `whoAmI` names the caller in the history of actions. It is asked only once there is an action. */
  constructor(
    name: string,
    config: AwsConfig = {},
    private readonly whoAmI?: () => Promise<string>,
  ) {
    this.stack = new DeployedStack(name, config);
  }

  /** Throws a `Refusal` for a request that will not be carried out, and an `AccessError` if AWS keeps it out. */
  call<Name extends OperationName>(name: Name, input: Input<Name>, options?: CallOptions): Promise<Reply<Name>> {
    return this.callUnchecked(name, input, options) as Promise<Reply<Name>>;
  }

  /** `call`, for input whose type is not known, such as a request's body. */
  async callUnchecked(name: OperationName, given: unknown, options: CallOptions = {}): Promise<unknown> {
    const { stack } = this;
    const operation = operationNamed(name);
    const input = parseInput(operation, given);
    const by = operation.right === 'operate' ? (options.by ?? (await this.whoAmI?.())) : undefined;
    const request: ClientRequest = { op: 'operate', name, input, by };
    const send = () =>
      operation.right === 'read' ? stack.aws.ask('control', request) : stack.aws.invoke('control', request);
    const answer = operation.inFunction && (await send());
    return operation.inClient(input, stack, { answer, options: { ...options, by } });
  }

  close(): void {
    this.stack.aws.close();
  }
}
