import { setTimeout as pause } from 'node:timers/promises';
import { RelatchClient } from '../client/client.js';
import { isNetworkError } from '../client/errors.js';
import type { BackfillDocument, DateDocument } from '../model/backfill/documents.js';
import { backfillWithCommands } from '../model/backfill/documents.js';
import { errorInfo, Refusal } from '../model/errors.js';
import type { RunKey } from '../model/format/common.js';
import type { ActionDocument } from '../model/run/action-text.js';
import type { RunDocument } from '../model/run/documents.js';
import { runWithCommands } from '../model/run/documents.js';
import { backfillText } from './backfill-text.js';
import { commandLine } from './command-line.js';
import type { Connection, GlobalOptions } from './connection.js';
import { CommandError, EXIT } from './errors.js';
import { awsCaller } from './identity.js';
import type { LocalEngine, Use } from './local/engine.js';
import type { Output } from './output.js';
import { historyLines, runText } from './run-text.js';

const RETRY_PAUSE = 100;

/** One invocation of the command line. */
export class Session {
  exitCode: number = EXIT.done;
  /** What to say if the command is cut short while its work goes on. */
  wayBack?: string;
  /** Whether the command's result depends on the app's tasks and secrets. */
  usesApp = false;
  /** Set by a command whose ordinary end is Ctrl-C. */
  stopServing?: () => void;

  constructor(
    readonly options: GlobalOptions,
    readonly output: Output,
  ) {}

  /** A command to paste, which reaches the same Relatch as this one. */
  command(...words: string[]): string {
    return commandLine(this.options, ...words);
  }

  /** Gives a run as the command's result. */
  showRun(run: RunDocument, history: ActionDocument[] = []): void {
    const worded = runWithCommands(this.command(), run);
    const document = history.length > 0 ? { ...worded, history } : worded;
    this.output.result(document, [runText(worded), ...historyLines(history)].join('\n'));
  }

  /** Gives a backfill as the command's result. The text has only the dates that `shows` picks. */
  showBackfill(backfill: BackfillDocument, shows?: (date: DateDocument) => boolean): void {
    const worded = backfillWithCommands(this.command(), backfill);
    this.output.result(worded, backfillText(worded, shows));
  }

  /** How to get back to a run. It may have failed by the time that this is read, and `run` then does more than follow. */
  waysToRun({ dag, runId }: RunKey): string {
    return (
      `  To see it: ${this.command('show', dag, runId)}\n` +
      `  To reconnect, which may try failed tasks again: ${this.command('run', dag, '--date', runId)}`
    );
  }

  waysToBackfill(dag: string): string {
    return (
      `  To see it: ${this.command('backfill', 'show', dag)}\n` +
      `  To reconnect, which resumes it if it is paused: ${this.command('backfill', 'resume', dag)}`
    );
  }

  noteDetached({ recovers, isGuest }: Connection, ways: string): void {
    const until = isGuest ? 'once the command that serves the engine has ended' : 'from here without an engine';
    const stalls = `Nothing goes on ${until}. To keep one running: ${this.command('dev')}`;
    this.output.note(`${recovers ? 'It goes on without this command.' : stalls}\n${ways}`);
  }

  /** Calls `work`, and calls it again if it was using another command's engine and that command ends first. */
  async connected<T>(work: (connection: Connection) => Promise<T>, use: Use = {}): Promise<T> {
    if (!this.options.local) return this.deployed(work);
    for (let isTakeover = false; ; isTakeover = true) {
      // Work that has begun is followed on whichever engine serves next.
      const engine = await this.localEngine({ ...use, usesApp: this.usesApp && !isTakeover });
      const onPassingError = (error: unknown) => {
        if (isNetworkError(error)) throw error;
      };
      try {
        return await Promise.race([engine.failed, work({ ...engine, isTakeover, waiting: { onPassingError } })]);
      } catch (error) {
        if (!engine.isGuest || !isNetworkError(error)) throw error;
        this.output.note('The command that served the engine has ended; carrying on without it.');
      } finally {
        await engine.close();
      }
      await pause(RETRY_PAUSE);
    }
  }

  /** As `connected`, for a command that changes nothing. Where there is no state folder, it makes none. */
  reading<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    return this.connected(work, { onlyReads: true });
  }

  async localEngine(use: Use): Promise<LocalEngine> {
    this.options.local = true;
    const { openEngine } = await import('./local/engine.js');
    return openEngine(this.options, this.output, use);
  }

  private async deployed<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    const { app, state, stack, aws, standIns } = this.options;
    const [localFlag] =
      Object.entries({ app, state, stack, aws, 'stand-ins': standIns }).find(([, given]) => given) ?? [];
    if (localFlag) {
      const message = `--${localFlag} is for the local engine. Add --local, or leave it out to use the deployed stack.`;
      throw new Refusal('InvalidInput', message);
    }
    this.options.name ??= process.env.RELATCH_NAME?.trim() || undefined;
    const client = new RelatchClient(this.options.name ?? 'relatch', {}, awsCaller);
    const onPassingError = (error: unknown) =>
      this.output.note(`AWS did not answer (${errorInfo(error).name}); trying again.`);
    try {
      const [, , , region, account] = (await client.call('deployment', {})).machineArnPrefix.split(':');
      this.output.note(`Using the deployed Relatch "${client.stack.name}" in ${region}, account ${account}.`);
      return await work({ client, recovers: true, isGuest: false, isTakeover: false, waiting: { onPassingError } });
    } catch (error) {
      if (!isNetworkError(error)) throw error;
      const { code } = error as NodeJS.ErrnoException;
      const message = `AWS could not be reached (${code}). Check the network, the region and AWS_ENDPOINT_URL.`;
      throw new CommandError('Unreachable', message, EXIT.failed);
    } finally {
      client.close();
    }
  }
}
