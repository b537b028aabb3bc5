import { appendFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import * as z from 'zod';
import { createLevel } from '../../local/dynamo/dynalite.js';
import { errorInfo } from '../../model/errors.js';
import { SECOND } from '../../model/time/time.js';
import { CommandError } from '../errors.js';

const noticeSchema = z.object({ name: z.string(), endpoint: z.string(), region: z.string(), recovers: z.boolean() });
/** What the command that serves a folder tells the others. */
export type Notice = z.output<typeof noticeSchema>;

/** A little over the longest pause between a follower's readings. */
const GUESTS_GRACE = 4 * SECOND;

/**
 * How commands share a state folder: one holds the lock and serves, and the others are its guests.
 * The engine has a lock too, but takes it only after the synth, which fifty commands should not each pay for.
 */
export class StateFolder {
  private readonly dir: string;

  constructor(readonly path: string) {
    this.dir = join(path, 'relatch.serving');
    try {
      mkdirSync(join(path, 'relatch.lock'), { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new CommandError('InvalidInput', `${path} cannot be a state folder: ${errorInfo(error).message}`);
    }
  }

  /** Gives what frees the lock, or undefined if another command has it. The system frees it after a kill. */
  async lock(): Promise<(() => Promise<void>) | undefined> {
    const level = createLevel(join(this.path, 'relatch.lock'));
    try {
      await level.open();
    } catch (error) {
      if (z.object({ cause: z.object({ code: z.literal('LEVEL_LOCKED') }) }).safeParse(error).success) return undefined;
      throw error;
    }
    const clear = () => rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
    clear();
    mkdirSync(join(this.dir, 'guests'), { recursive: true });
    return async () => {
      clear();
      await level.close();
    };
  }

  /** Named for this process, because the app of a killed command may still be writing to its own. */
  get assemblyDir(): string {
    return join(this.dir, `cdk.out.${process.pid}`);
  }

  announce(notice: Notice): void {
    writeFileSync(join(this.dir, 'notice.new'), JSON.stringify(notice));
    renameSync(join(this.dir, 'notice.new'), join(this.dir, 'notice.json'));
  }

  /** Joins the serving command's guests, unless its engine is starting or closing. */
  async join(): Promise<{ notice: Notice; leave(): void } | undefined> {
    const mark = join(this.dir, 'guests', String(process.pid));
    try {
      writeFileSync(mark, '');
      const notice = noticeSchema.parse(JSON.parse(await readFile(join(this.dir, 'notice.json'), 'utf8')));
      return { notice, leave: () => rmSync(mark, { force: true }) };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw error;
    }
  }

  /** Lets guests read the result of work that has just ended, which spares each a synth of its own. */
  async waitForGuests(): Promise<void> {
    const guests = join(this.dir, 'guests');
    const until = Date.now() + GUESTS_GRACE;
    while (Date.now() < until && existsSync(guests) && readdirSync(guests).length > 0) await pause(50);
  }

  log(line: string): void {
    appendFileSync(join(this.path, 'engine.log'), `${line}\n`);
  }
}
