import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { notDeployed } from '../../connectors/code/status.js';
import { ENGINE_VARIABLE, entryFile, LAUNCHER_FILE } from '../../model/format/code.js';
import type { EntryRun } from '../../model/format/launch.js';
import { SECOND } from '../../model/time/time.js';
import { isCodeAskedToStop } from '../../store/code-claims.js';
import { withInputRead } from '../../store/code-inputs.js';
import { joinSecrets } from '../../store/code-secrets.js';
import { callEntry } from './call-entry.js';
import { startEntryProcess } from './entry-process.js';
import { type LambdaLog, logUrl } from './log-url.js';
import type { RunnerContext, Work } from './runner.js';
import { type RunningCode, STORING, supervise } from './supervise.js';

const STOP_CHECK = 5 * SECOND;

/** A `runCode` attempt in the runner. `root` is the folder of the runner's files. */
export async function entryWork(
  context: RunnerContext,
  given: EntryRun,
  root: string,
  lambda: LambdaLog,
): Promise<Work> {
  const { table, now, deadline } = context;
  const [run, secrets] = await Promise.all([withInputRead(table, given), joinSecrets(table, given)]);
  const file = join(root, entryFile(run.entry));
  // Other invocations write to the same stream.
  const mark = `[${run.key.slice(0, 8)}] `;
  const write = (lines: string[]) => {
    for (const line of lines) process.stdout.write(`${mark}${line}\n`);
  };
  const start = (signal: AbortSignal) =>
    process.env[ENGINE_VARIABLE]
      ? inThisProcess(run, file, secrets, signal)
      : startEntryProcess({ run, file, launcher: join(root, LAUNCHER_FILE), cwd: root, secrets, write }, signal);
  const { logGroupName: group, logStreamName: stream } = lambda;
  return {
    url: logUrl(lambda, now()),
    log: group && stream ? { group, stream, mark } : undefined,
    runsUntil: deadline,
    async begin() {
      if (!existsSync(file)) return { end: notDeployed(run) };
      const isAskedToStop = () => isCodeAskedToStop(table, run.key);
      const { end, runsOn } = await supervise({ start, secrets, isAskedToStop, checkEvery: STOP_CHECK, now, deadline });
      return { end, runsUntil: runsOn ? Math.min(now() + STORING, deadline) : undefined };
    },
  };
}

/** The embedded engine leaves an entry to the runner only on a virtual clock, which no other process could share. */
function inThisProcess(run: EntryRun, file: string, secrets: Record<string, string>, signal: AbortSignal): RunningCode {
  const before = { ...process.env };
  Object.assign(process.env, secrets);
  const ended = callEntry(run, file, signal).finally(() => {
    for (const variable of Object.keys(secrets)) delete process.env[variable];
    Object.assign(process.env, before);
  });
  return { ended };
}
