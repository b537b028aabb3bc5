import { RUNNER_VARIABLE } from '../../model/format/code.js';
import { homeName, type Launch } from '../../model/format/launch.js';
import { withInputStored } from '../../store/code-inputs.js';
import { claimsTable } from '../code/clients.js';
import { CANCEL_SECONDS, cancelOnLambda, statusOnLambda, submitToLambda } from '../code/on-lambda.js';
import { CODE_FILLED_BYTES } from '../code/options.js';
import { checkSecrets, readSecrets } from '../code/secrets.js';
import { DIED } from '../code/status.js';
import { defineConnector } from '../connector.js';
import { outputOfNodes } from '../dbt/nodes.js';
import { ecsConnector } from '../ecs/connector.js';
import type { EcsRequest } from '../ecs/request.js';
import { withDbtResults } from './dbt-status.js';
import { type LaunchRequest, prepareLaunch, prepareTask, statusOfLaunch, submitLaunch, submitTask } from './fargate.js';
import { dbtLaunch, environmentOf, pythonLaunch, shellLaunch } from './launches.js';
import {
  type ContainerOptions,
  containerSchema,
  DBT_CORE,
  type DbtOptions,
  dbtSchema,
  type PythonOptions,
  pythonSchema,
  RUN_CONTAINER,
  RUN_PYTHON,
  RUN_PYTHON_ON_LAMBDA,
  RUN_SHELL,
  type ShellOptions,
  shellSchema,
} from './options.js';

const LAUNCHED = { submit: submitLaunch, status: statusOfLaunch, cancel: ecsConnector.cancel, check: checkSecrets };

export const runPythonConnector = defineConnector<PythonOptions, LaunchRequest>({
  ...LAUNCHED,
  name: RUN_PYTHON,
  options: pythonSchema,
  filledBytes: CODE_FILLED_BYTES,
  prepare: (options, call) => prepareLaunch(options, pythonLaunch(options, call), call),
});

export const runShellConnector = defineConnector<ShellOptions, LaunchRequest>({
  ...LAUNCHED,
  name: RUN_SHELL,
  options: shellSchema,
  scriptFields: ['command'],
  sampleOutput: { exitCode: 0, lastLine: 'stand-in' },
  prepare: (options, call) => prepareLaunch(options, shellLaunch(options, call), call),
});

export const dbtCoreConnector = defineConnector<DbtOptions, LaunchRequest>({
  ...LAUNCHED,
  name: DBT_CORE,
  options: dbtSchema,
  sampleOutput: outputOfNodes([]),
  prepare: (options, call) => prepareLaunch(options, dbtLaunch(options, call), call),
  status: async (job, call) => withDbtResults(await statusOfLaunch(job, call), job.request.launch.args),
});

/** The image may have no Python, so it has no launcher and no claim. It has the guarantees of an `ecsTask`. */
export const runContainerConnector = defineConnector<ContainerOptions, EcsRequest>({
  name: RUN_CONTAINER,
  options: containerSchema,
  sampleOutput: ecsConnector.sampleOutput,
  async prepare(options, call) {
    const task = await prepareTask(options, { command: options.command, environment: environmentOf(options) }, call);
    return { kind: 'ready', request: { ...task, log: task.log && { ...task.log, secrets: options.secrets } } };
  },
  submit: submitTask,
  status: ecsConnector.status,
  cancel: ecsConnector.cancel,
  check: checkSecrets,
});

export const runPythonOnLambdaConnector = defineConnector<PythonOptions, { functionName: string; launch: Launch }>({
  name: RUN_PYTHON_ON_LAMBDA,
  options: pythonSchema,
  filledBytes: CODE_FILLED_BYTES,
  cancelSeconds: CANCEL_SECONDS,
  async prepare(options, call) {
    await readSecrets(options.secrets, call.readSecret);
    const launch = await withInputStored(claimsTable(), pythonLaunch(options, call));
    const functionName = homeName(process.env[RUNNER_VARIABLE] ?? '', options.home ?? '');
    return { kind: 'ready', request: { functionName, launch } };
  },
  submit: ({ functionName, launch }, call) => submitToLambda(launch, call, functionName),
  status: (job, call) => statusOnLambda(job, call, DIED),
  cancel: cancelOnLambda,
  check: checkSecrets,
});
