import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { jsonObject } from '../../model/format/common.js';
import { LAUNCH_FILES } from '../../model/format/launch.js';

// Each attempt of the user's code has a folder, which is all that an engine needs to take it over from another. It is in
// `running` until its end has been stored. In `ended` it keeps its log.

const recordSchema = z.object({
  key: z.string(),
  dag: z.string(),
  runId: z.string().optional(),
  task: z.string(),
  /** A container has no claim in the table. */
  hasClaim: z.boolean(),
  /** Code on Lambda is stopped through the table, and a Fargate task through ECS. */
  isOnLambda: z.boolean(),
  /** What AWS would put on a bus at its end. */
  endEvent: z.object({ bus: z.string().optional(), source: z.string(), detailType: z.string(), detail: jsonObject }),
  /** Set once it is over. */
  outcome: z
    .object({
      at: z.number(),
      state: z.enum(['succeeded', 'failed', 'cancelled', 'never_began']),
      exitCode: z.number().optional(),
      reason: z.string().optional(),
    })
    .optional(),
});
export type LaunchRecord = z.output<typeof recordSchema>;

const RECORD = 'attempt.json';

export class LaunchFolders {
  #root: string | undefined;

  /** Without a state folder they are temporary. */
  constructor(private readonly stateDir: string | undefined) {
    this.#root = stateDir && resolve(stateDir, 'code');
  }

  running(key: string): string {
    this.#root ??= mkdtempSync(join(tmpdir(), 'relatch-code-'));
    return join(this.#root, 'running', key);
  }

  /** Undefined for a key that has no folder, whatever text it is. */
  find(key: string): string | undefined {
    const root = /^[\w-]+$/.test(key) ? this.#root : undefined;
    return root && ['running', 'ended'].map((stage) => join(root, stage, key)).find((folder) => existsSync(folder));
  }

  read(key: string): LaunchRecord | undefined {
    const folder = this.find(key);
    return folder ? recordSchema.parse(JSON.parse(readFileSync(join(folder, RECORD), 'utf8'))) : undefined;
  }

  listRunning(): LaunchRecord[] {
    const folder = this.#root && join(this.#root, 'running');
    return folder && existsSync(folder) ? readdirSync(folder).flatMap((key) => this.read(key) ?? []) : [];
  }

  /** A kill leaves the folder whole, or not there. */
  create(record: LaunchRecord): void {
    const folder = this.running(record.key);
    mkdirSync(`${folder}.new`, { recursive: true });
    writeFileSync(join(`${folder}.new`, RECORD), JSON.stringify(record));
    renameSync(`${folder}.new`, folder);
  }

  /** Gives the folder's new path. */
  close(record: LaunchRecord): string {
    const [folder, ended] = [this.running(record.key), join(this.running(record.key), '../../ended')];
    writeFileSync(join(folder, `${RECORD}.new`), JSON.stringify(record));
    renameSync(join(folder, `${RECORD}.new`), join(folder, RECORD));
    mkdirSync(ended, { recursive: true });
    renameSync(folder, join(ended, record.key));
    return join(ended, record.key);
  }

  /** A launcher whose folder has gone stops its code. */
  removeIfTemporary(): void {
    if (this.#root && !this.stateDir) rmSync(this.#root, { recursive: true, force: true, maxRetries: 3 });
  }
}

export const fileIn = (folder: string, name: keyof typeof LAUNCH_FILES): string => join(folder, LAUNCH_FILES[name]);
