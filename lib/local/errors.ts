/** The engine cannot start or deploy, for a reason that its user can fix. */
export class EngineError extends Error {
  override readonly name: string = 'EngineError';
}

/** The synthesized app holds something that the engine cannot run. */
export class TemplateError extends EngineError {
  override readonly name = 'TemplateError';
}

/** A variable of a function has a value that only a deployment can know, and no override. */
export class UnresolvedVariable extends EngineError {
  override readonly name = 'UnresolvedVariable';

  constructor(
    readonly variable: string,
    reason: string,
  ) {
    super(`${variable} has no value on the local engine: ${reason}. Set ${variable} yourself.`);
  }
}

/** Another engine serves this state folder. */
export class StateDirInUse extends EngineError {
  override readonly name = 'StateDirInUse';

  constructor(stateDir: string) {
    super(`Another engine is using ${stateDir}.`);
  }
}

/** An AWS service's refusal. An interceptor throws one to answer in the service's place. */
export class AwsError extends Error {
  readonly status: number;
  readonly fields: Record<string, unknown>;

  constructor(
    override readonly name: string,
    message: string = name,
    details: {
      /** The HTTP status. Default 400. */
      status?: number;
      /** More members of the error's body, such as `CancellationReasons`. Default none. */
      fields?: Record<string, unknown>;
    } = {},
  ) {
    super(message);
    this.status = details.status ?? 400;
    this.fields = details.fields ?? {};
  }
}

/** An interceptor throws this to break the caller's connection, before or after forwarding the call. */
export class ConnectionReset extends Error {
  override readonly name = 'ConnectionReset';
  readonly code = 'ECONNRESET';

  constructor() {
    super('socket hang up');
  }
}
