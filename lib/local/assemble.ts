import { errorInfo } from '../model/errors.js';
import { dagMachineName } from '../model/format/api.js';
import { type AwsRequest, type Caller, Switchboard } from './calls.js';
import { clientConfigFor } from './client-config.js';
import { realClock } from './clock.js';
import type { Context } from './context.js';
import { Dynamo } from './dynamo/dynamo.js';
import type { Engine, EngineOptions } from './engine-types.js';
import { AwsError, ConnectionReset } from './errors.js';
import type { BusEvent } from './events/pattern.js';
import { announce, statusChange } from './events/rules.js';
import { Scheduler } from './events/scheduler.js';
import { delaysOf } from './lag.js';
import { FunctionUrl } from './lambda/function-url.js';
import { Functions } from './lambda/functions.js';
import { OwnCode } from './launches/own-code.js';
import { Counters, count, type DeadLetter, keep, type LogEntry, type TopicMessage } from './records.js';
import { Scope } from './scope.js';
import { CLIENT, listen } from './server.js';
import { GeneratedSecrets, getSecret, readPublication } from './small-services.js';
import { answerStates } from './states/api.js';
import { StepFunctions } from './states/step-functions.js';
import { Storage } from './storage.js';
import { type Deployment, loadDeployment } from './template/deployment.js';
import { type DeploymentPart, halfway } from './template/halfway.js';
import { API_URL, FUNCTION_URL } from './template/resolver.js';
import { createWire } from './wire.js';

/** Runs a synthesized app's Relatch in this process. Throws an `EngineError` if it cannot. */
export async function startEngine(options: EngineOptions): Promise<Engine> {
  const { clock = realClock, secrets = () => undefined, environment = () => undefined } = options;
  let deployment = loadDeployment(options.assemblyDir, options.name, environment, options);
  const { name, region, account } = deployment;
  const storage = await Storage.open(options.stateDir, clock);
  const scope = new Scope(clock);
  const logs: LogEntry[] = [];
  const messages: TopicMessage[] = [];
  const deadLetters: DeadLetter[] = [];
  const errors: unknown[] = [];

  const context: Context = {
    scope,
    region,
    account,
    aws: options.aws,
    standIns: options.standIns,
    program: options.program,
    random: options.random ?? Math.random,
    drawLagMs: options.lag && delaysOf(options.lag, options.random ?? Math.random),
    counters: new Counters(),
    switchboard: new Switchboard(scope, options.intercept, (error) => context.report(error)),
    callAws(request, origin) {
      const forward = () => serve(request, origin.caller);
      return origin.caller.kind === 'client' ? forward() : context.switchboard.place(request, origin, forward);
    },
    log(line) {
      const entry = { time: clock.now(), ...line };
      keep(logs, entry);
      options.onLog?.(entry);
    },
    deadLetter: (letter) => keep(deadLetters, { time: clock.now(), ...letter }),
    report(error) {
      if (storage.failure && error instanceof ConnectionReset) return;
      keep(errors, error);
      context.log({ source: 'engine', line: (error as Error | undefined)?.stack ?? errorInfo(error).message });
    },
  };
  const dynamo = new Dynamo(context, storage);
  const putEvent = (event: BusEvent): void => announce(context, functions, deployment.rules, event);
  const ownCode = new OwnCode({
    context,
    putEvent,
    stateDir: options.stateDir,
    play: options.play,
    secret: (credentials) => secrets(`local/credentials/${credentials}`),
    endpoint: () => endpoint,
    deployment: () => deployment,
    dynamo: (action, input) => dynamo.handle(action, input),
  });
  const functions = new Functions(context, options.eagerContainers ?? (clock === realClock ? 1 : 4), putEvent, ownCode);
  const functionUrl = new FunctionUrl(functions, FUNCTION_URL);
  const httpApi = new FunctionUrl(functions, API_URL);
  const generated = new GeneratedSecrets();
  const scheduler = new Scheduler(context, functions, options.schedules ?? (() => false));
  const states = new StepFunctions(context, storage, functions, (execution) => putEvent(statusChange(execution)));
  const wire = createWire(context, functions, ownCode, (arn) => {
    const machine = arn.split(':')[6] ?? '';
    // The machine of a dag that has been removed is the engine's too.
    return machine.startsWith(dagMachineName(name, '')) || deployment.machines.some((each) => each.name === machine);
  });

  async function serve({ service, action, input }: AwsRequest, caller: Caller): Promise<unknown> {
    if (scope.closed) throw new ConnectionReset();
    const operation = `${service}:${action}`;
    count(context.counters.calls, operation);
    if (service === 'dynamodb') return dynamo.handle(action, input);
    if (service === 'states') return answerStates(states, action, input);
    if (operation === 'secretsmanager:GetSecretValue')
      return getSecret(input, caller, (id) => deployment.values.get(id) ?? generated.get(id) ?? secrets(id));
    if (operation === 'secretsmanager:PutSecretValue') return generated.put(input, caller);
    if (operation === 'sns:Publish') {
      const message = readPublication(input, clock.now());
      keep(messages, message);
      return options.onPublish?.(message);
    }
    throw new AwsError('UnknownOperationException', `The local engine has no ${operation}.`);
  }

  // Until the first deployment is in place, a request waits rather than meeting an engine with nothing in it.
  let open = () => {};
  const ready = new Promise<void>((resolve) => {
    open = resolve;
  });
  const server = await listen(options.port ?? 0, (request, origin) => ready.then(() => wire(request, origin))).catch(
    async (error) => {
      await storage.close();
      throw error;
    },
  );
  const { endpoint } = server;

  async function install(next: Deployment, only?: DeploymentPart): Promise<void> {
    await dynamo.deploy(next.tables);
    const specs = await httpApi.deploy(await functionUrl.deploy(next.functions));
    deployment = next;
    generated.deploy(next.resources);
    if (only !== 'machines') functions.deploy(specs, { endpoint, wire });
    states.deploy(next.machines);
    scheduler.deploy(next.schedules);
  }

  let closing: Promise<void> | undefined;
  function close(): Promise<void> {
    scope.close();
    functionUrl.close();
    httpApi.close();
    ownCode.close();
    closing ??= server.close().then(() => storage.close());
    return closing;
  }

  const failed = new Promise<Error>((resolve) => {
    storage.onFailure = (failure) => {
      resolve(failure);
      close().catch(context.report);
    };
  });

  try {
    await states.restore();
    await install(deployment);
    ownCode.launches.adopt();
    open();
  } catch (error) {
    await close();
    throw storage.failure ?? error;
  }

  return {
    name,
    endpoint,
    region,
    account,
    clientConfig: clientConfigFor(endpoint, region),
    get notRun() {
      return deployment.notRun;
    },
    get resources() {
      return deployment.resources;
    },
    get intercept() {
      return context.switchboard.interceptor;
    },
    set intercept(interceptor) {
      context.switchboard.interceptor = interceptor;
    },
    messages,
    deadLetters,
    logs,
    errors,
    counters: context.counters,
    failed,
    executions: () => states.executions().map(({ summary }) => ({ ...summary })),
    async deploy(assemblyDir, { only } = {}) {
      const next = loadDeployment(assemblyDir, name, environment, options);
      return install(only ? halfway(deployment, next, only) : next, only);
    },
    deletingMachines: () => states.deleting().map((machine) => machine.name),
    busyFunctions: () => [...functions.underWay].map((invocation) => invocation.name),
    isPosting: () => [...functions.eventsUnderWay].some((event) => Object(event).op === 'deliver'),
    request: (request) => wire(request, CLIENT),
    putEvent,
    failExecution: (executionArn) => states.crash(executionArn),
    close,
  };
}
