import { existsSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { RelatchClient } from '../../client/client.js';
import { clientConfigFor } from '../../local/client-config.js';
import type { Engine } from '../../local/engine.js';
import { EngineError, StateDirInUse, StateWriteFailed } from '../../local/errors.js';
import { chooseRelatch } from '../../local/template/choice.js';
import type { RunDocument } from '../../model/run/documents.js';
import { formatInstant } from '../../model/time/time.js';
import { commandLine } from '../command-line.js';
import type { Connection, GlobalOptions } from '../connection.js';
import { CommandError, EXIT } from '../errors.js';
import { localUser } from '../identity.js';
import type { Output } from '../output.js';
import { findApp, noApp, synthesize } from './app.js';
import { loadEnvFiles } from './env-file.js';
import { secretValue, variableOverride } from './environment.js';
import { checkSameJobs, checkSameRelatch } from './guest.js';
import { isStateFolder } from './is-state-folder.js';
import { setupOf } from './setup.js';
import { type Notice, StateFolder } from './state-folder.js';
import { statePath } from './state-path.js';
import { temporaryFolder } from './temporary-folder.js';

/** How `dev` serves a folder. Any other command's engine fires no schedule, so it starts nothing unasked. */
export interface Serving {
  ticks: boolean;
}

/** What a command wants of the engine. */
export interface Use {
  serving?: Serving;
  onlyReads?: boolean;
  /** Whether its result depends on the app's tasks and secrets, as that of `run` does and that of `cancel` does not. */
  usesApp?: boolean;
}

export interface LocalEngine extends Pick<Connection, 'client' | 'recovers' | 'isGuest' | 'explainFailure'> {
  endpoint: string;
  /** Rejects if this command's own engine stops because it cannot write. */
  failed: Promise<never>;
  close(): Promise<void>;
}

interface Started extends Pick<Notice, 'stack' | 'account' | 'setup'> {
  engine: Engine;
}

const LOOK_PAUSE = 200;
const FINISHING_TIME = 5000;
const STAND_INS_NOTE =
  'Stand-ins: no vendor or AWS account is called. Each job pretends to succeed, and its output is made up. Only runPython and runCode really run.';

/** Starts the engine on the state folder, or attaches to the one that already serves it. */
export async function openEngine(options: GlobalOptions, output: Output, use: Use): Promise<LocalEngine> {
  const path = statePath(options);
  // A command in the wrong folder leaves nothing there. One that can attach needs no app.
  if (!existsSync(path) && !findApp(options.app)) throw noApp();
  if (options.standIns) output.note(STAND_INS_NOTE);
  const makesNoFolder = use.onlyReads && !isStateFolder(path);
  if (makesNoFolder && options.state !== undefined) output.note(`Nothing has been stored in ${path} yet.`);
  try {
    return await startOrAttach(new StateFolder(makesNoFolder ? temporaryFolder() : path), options, output, use);
  } catch (error) {
    throw error instanceof EngineError ? asCommandError(error) : error;
  }
}

function asCommandError(error: Error): CommandError {
  if (error instanceof StateWriteFailed) return new CommandError(error.name, error.message, EXIT.failed);
  return new CommandError(error.name, error.message, error instanceof StateDirInUse ? EXIT.conflict : EXIT.input);
}

async function startOrAttach(folder: StateFolder, options: GlobalOptions, output: Output, { serving, usesApp }: Use) {
  for (; ; await pause(LOOK_PAUSE)) {
    const unlock = await folder.lock();
    if (unlock) {
      try {
        return serve(await start(folder, options, output, serving), folder, output, {
          serving,
          unlock,
          aws: options.aws,
          standIns: options.standIns,
        });
      } catch (error) {
        await unlock();
        throw error;
      }
    }
    const guest = await folder.join();
    if (!guest) continue;
    try {
      if (serving) {
        const message = `Another command serves ${folder.path}, at ${guest.notice.endpoint}. End it, or choose another folder with --state.`;
        throw new CommandError('StateDirInUse', message, EXIT.conflict);
      }
      checkSameRelatch(guest.notice, folder, options);
      if (usesApp) await checkSameJobs(guest.notice, folder, options, output);
    } catch (error) {
      guest.leave();
      throw error;
    }
    output.note(`Using the local engine that already serves ${folder.path}.`);
    return { ...connect(guest.notice, async () => guest.leave()), isGuest: true, failed: new Promise<never>(() => {}) };
  }
}

async function start(folder: StateFolder, options: GlobalOptions, output: Output, serving?: Serving): Promise<Started> {
  for (const file of loadEnvFiles(options.app)) output.note(`Using the variables in ${file}.`);
  const aws = options.aws ? await (await import('./account.js')).findAccount(process.env) : undefined;
  const [assemblyDir, { startEngine }] = await Promise.all([
    synthesize(options.app, folder.assemblyDir, output, aws),
    import('../../local/engine.js'),
  ]);
  const relatch = chooseRelatch(assemblyDir, options);
  const { home, rivals } = relatch;
  // A table is named for its stack, which keeps stacks apart in one folder unless they share a name.
  if (rivals.some(({ name }) => name === home.name)) folder.reserveFor(home.path);
  const program = commandLine(options);
  const engine = await startEngine({
    assemblyDir,
    aws,
    standIns: options.standIns,
    name: options.name,
    stack: home.path,
    program,
    stateDir: folder.path,
    secrets: (id) => (options.standIns ? undefined : secretValue(id, process.env)),
    environment: (variable) => variableOverride(variable, process.env),
    schedules: (schedule) => serving !== undefined && (serving.ticks || isSweep(schedule)),
    onPublish: serving && (({ email }) => output.print(`\n${email}\n`)),
    onLog({ time, source, ofTask, ofRun, line }) {
      if (ofTask) return output.print(`[${ofRun === output.followedRun ? '' : `${ofRun} `}${ofTask}] ${line}`);
      if (folder.log(`${formatInstant(time)} ${source} ${line}`)) return;
      output.note(`Lines are missing from engine.log, because ${folder.path} did not take them.`);
    },
  });
  if (aws) output.note(`AWS tasks and your code reach account ${aws.id} in ${engine.region}, as ${aws.caller}.`);
  const account = aws && { id: aws.id, region: aws.region };
  return { engine, stack: [home.path, home.name], account, setup: setupOf(relatch, process.env) };
}

/** The target is checked too, because a dag's own name may end in "-sweep". */
function isSweep({ name, target }: { name: string; target: string }): boolean {
  return name.endsWith('-sweep') && target === name.replace(/sweep$/, 'recovery');
}

function serve(
  { engine, ...started }: Started,
  folder: StateFolder,
  output: Output,
  { serving, unlock, aws, standIns }: GlobalOptions & { serving: Serving | undefined; unlock: () => Promise<void> },
): LocalEngine {
  const { name, endpoint, region, notRun } = engine;
  const notice = { ...started, name, endpoint, region, aws, recovers: serving !== undefined };
  folder.announce(notice);
  const connection = connect(notice, async () => {
    if (!serving) await folder.waitForGuests();
    // A submit that is cut off holds its task up for minutes. An alert that is not posted by then is left for `dev`.
    for (const until = Date.now() + FINISHING_TIME; engine.busyFunctions().length > 0 && Date.now() < until; )
      await pause(10);
    await engine.close();
    await unlock();
  });

  // Of all that the engine leaves out, only a state machine can be a task's job.
  const machines = notRun.filter(({ type }) => type === 'AWS::StepFunctions::StateMachine');
  const noteMachines = () => {
    const names = machines.map(({ stack, logicalId }) => `${stack}/${logicalId}`).join(', ');
    if (names && !standIns) output.note(`The local engine does not run these state machines of the app: ${names}.`);
  };
  if (serving) noteMachines();
  const explainFailure = async (run: RunDocument) => {
    const { tasks } = await connection.client.call('dag', { dag: run.dag });
    if (tasks.some(({ id, connector }) => connector === 'step-function' && run.tasks[id]?.error)) noteMachines();
  };
  const failed = engine.failed.then((failure) => Promise.reject(asCommandError(failure)));
  return { ...connection, isGuest: false, explainFailure, failed };
}

function connect({ name, endpoint, region, recovers }: Notice, release: () => Promise<void>) {
  const client = new RelatchClient(name, clientConfigFor(endpoint, region), localUser);
  const close = () => {
    client.close();
    return release();
  };
  return { client, endpoint, recovers, close };
}
