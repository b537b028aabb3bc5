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

/** The state folder no longer holds what was written to it. Nothing in it has been changed. */
export class StateDamaged extends EngineError {
  override readonly name = 'StateDamaged';

  constructor(stateDir: string, damage: string) {
    super(
      `The state in ${stateDir} is damaged (${damage}), so Relatch cannot tell which jobs it has started. ` +
        'Move the folder aside to start with an empty one. Before you run a date again, look at the vendor for its ' +
        `jobs, because Relatch will not know of them; ${stateDir}/engine.log has their ids.`,
    );
  }
}

/** The state folder did not take a write, so the engine has stopped. What it had acknowledged is safe. */
export class StateWriteFailed extends EngineError {
  override readonly name = 'StateWriteFailed';

  constructor(stateDir: string, cause: Error) {
    super(
      `The local engine stopped because it could not write to ${stateDir} (${cause.message}). ` +
        'Free some space on that disk, or mend what else the reason names, and go on. Nothing that it had done is lost.',
      { cause },
    );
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
