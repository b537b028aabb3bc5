import { existsSync, statSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CANCELLED } from '../../connectors/code/status.js';
import { errorInfo } from '../../model/errors.js';
import type { CodeEnd } from '../../model/format/code.js';
import { DAY, SECOND } from '../../model/time/time.js';
import { capped } from '../../runtime/code/runner.js';
import { endCodeClaim, getCodeClaim, isCodeAskedToStop, winCodeClaim } from '../../store/code-claims.js';
import type { Table } from '../../store/table.js';
import type { Context } from '../context.js';
import type { Play } from '../engine-types.js';
import type { BusEvent } from '../events/pattern.js';
import { Activity, type Scope } from '../scope.js';
import { fileIn, type LaunchFolders, type LaunchRecord } from './folders.js';
import { endIn, type LauncherCommand, startLauncher } from './launcher-process.js';
import { readFilePage } from './log-file.js';

// The user's code on the embedded engine. On AWS a launcher claims its attempt and stores its end. Here the table goes
// when the engine does, and the code must not. So the launcher knows only its folder, and the engine, this one or the
// next, does those two things for it.

export const LOCAL_LOG_GROUP = 'relatch-local';
const LOOK_PAUSE = 100;
/** An engine always stores an end, so a claim need never run out. */
const CLAIM_TIME = 366 * DAY;

/** What an attempt is to do. */
export interface LocalWork {
  /** For the launcher's file. */
  launch: object;
  /** Throws if the launcher cannot be run on this machine. */
  command(): LauncherCommand;
}

interface Parts {
  context: Context;
  folders: LaunchFolders;
  table(): Table;
  putEvent(event: BusEvent): void;
  play: Play | undefined;
}

export class Launches {
  readonly #running = new Map<string, AbortController>();

  constructor(private readonly parts: Parts) {}

  get count(): number {
    return this.#running.size;
  }

  /** Does nothing for a key that it has had. The attempt is on disk when this returns, and goes on by itself. */
  start(record: LaunchRecord, load: (table: Table) => Promise<LocalWork>): void {
    if (this.parts.folders.find(record.key)) return;
    this.parts.folders.create(record);
    this.#see(record, (life, stop, activity) => this.#begin(record, load, life, stop, activity));
  }

  stop(key: string): void {
    this.#running.get(key)?.abort();
  }

  /** Takes over what an earlier engine left running. */
  adopt(): void {
    for (const record of this.parts.folders.listRunning())
      this.#see(record, (life, stop) => this.#watch(record, life, stop));
  }

  /** Sees an attempt to its end. A virtual clock stands still meanwhile, since a process knows nothing of it. */
  #see(record: LaunchRecord, untilEnd: (life: Scope, stop: AbortSignal, activity: Activity) => Promise<CodeEnd>): void {
    const { context, table } = this.parts;
    const [life, stop, activity] = [context.scope.child(), new AbortController(), new Activity(context.scope.clock)];
    this.#running.set(record.key, stop);
    life.defer(() => activity.end());
    const lookForStop = () =>
      life.after(SECOND, async () => {
        if (await isCodeAskedToStop(table(), record.key).catch(() => false)) stop.abort();
        else lookForStop();
      });
    if (record.isOnLambda) lookForStop();
    life
      .guard(untilEnd(life, stop.signal, activity))
      .catch((error: unknown): CodeEnd => ({ state: 'failed', error: errorInfo(error) }))
      .then((end) => this.#finish(record, capped(end)))
      .catch((error: unknown) => context.scope.closed || context.report(error))
      .finally(() => {
        this.#running.delete(record.key);
        life.close();
      });
  }

  async #begin(
    record: LaunchRecord,
    load: (table: Table) => Promise<LocalWork>,
    life: Scope,
    stop: AbortSignal,
    activity: Activity,
  ) {
    const { context, folders, table, play } = this.parts;
    const { launch, command } = await load(table());
    const now = context.scope.clock.now();
    const log = record.isOnLambda ? { group: LOCAL_LOG_GROUP, stream: record.key } : undefined;
    const claim = { claimedAt: now, runsUntil: now + CLAIM_TIME, log };
    if (record.hasClaim && !(await winCodeClaim(table(), record.key, claim))) return CANCELLED;
    if (stop.aborted) return CANCELLED;

    const played = play?.({ ...record, launch, stop });
    if (played) return activity.waitFor(played);
    const folder = folders.running(record.key);
    writeFileSync(fileIn(folder, 'launch'), JSON.stringify(launch));
    const child = startLauncher(folder, command());
    const exited = new Promise<void>((resolve, reject) => child.once('exit', () => resolve()).once('error', reject));
    return this.#watch(record, life, stop, exited);
  }

  /** Passes on the launcher's lines until it has ended. `exited` is for one that this engine has started. */
  async #watch(
    { key, dag, runId, task }: LaunchRecord,
    life: Scope,
    stop: AbortSignal,
    exited?: Promise<void>,
  ): Promise<CodeEnd> {
    const folder = this.parts.folders.running(key);
    const log = fileIn(folder, 'log');
    let offset = exited || !existsSync(log) ? 0 : readFilePage(log, statSync(log).size, 1, true).end;
    let isOwnAndAlive = exited !== undefined;
    let wake = () => {};
    exited?.catch(this.parts.context.report).finally(() => {
      isOwnAndAlive = false;
      wake();
    });
    const timer = setInterval(() => wake(), LOOK_PAUSE);
    life.defer(() => clearInterval(timer));
    for (;;) {
      if (stop.aborted) writeFileSync(fileIn(folder, 'stop'), '');
      const end = endIn(folder, isOwnAndAlive);
      const page = readFilePage(log, offset);
      offset = page.end;
      for (const { message } of page.lines)
        this.parts.context.log({ source: key, ofTask: task, ofRun: `${dag} ${runId}`, line: message });
      if (end && page.lines.length === 0) return end;
      await life.guard(
        page.lines.length > 0
          ? nextTurn()
          : new Promise<void>((resolve) => {
              wake = resolve;
            }),
      );
    }
  }

  /** Safe to repeat, as the next engine does if this one is killed meanwhile. */
  async #finish(record: LaunchRecord, end: CodeEnd): Promise<void> {
    const { context, folders, table, putEvent } = this.parts;
    const at = context.scope.clock.now();
    if (record.hasClaim) {
      const ended = { end, endedAt: at, runsUntil: undefined };
      const claim = await getCodeClaim(table(), record.key);
      if (!claim) await winCodeClaim(table(), record.key, { claimedAt: at, ...ended });
      else if (!claim.end) await endCodeClaim(table(), record.key, claim, { ...claim, ...ended });
    }
    if (context.scope.closed) return;
    const folder = folders.close({ ...record, outcome: outcomeOf(end, at) });
    putEvent(record.endEvent);
    for (const name of ['work', 'launch', 'end'] as const)
      void rm(fileIn(folder, name), { recursive: true, force: true }).catch(() => {});
  }
}

function outcomeOf(end: CodeEnd, at: number): LaunchRecord['outcome'] {
  if (end.state === 'succeeded') return { at, state: end.state, exitCode: 0 };
  const { exitCode } = (end.state === 'failed' && end.output) || {};
  const state = end.state === 'failed' && end.neverBegan ? 'never_began' : end.state;
  return { at, state, reason: end.error.message, exitCode: typeof exitCode === 'number' ? exitCode : undefined };
}
