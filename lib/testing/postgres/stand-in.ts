import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { lexer } from '../../connectors/postgres/dialect/lexer.js';
import { lockOf } from '../../connectors/postgres/markers.js';
import { type SocketReply, STAND_IN_HOST } from '../../local/lambda/sockets.js';
import { SECOND } from '../../model/time/time.js';
import {
  type Incoming,
  type JobPlan,
  ok,
  type Route,
  StandIn,
  type StandInJob,
  type StandInOptions,
} from '../kit/stand-in.js';
import { failure, type Row, readSent, result, type Sent, SIGNED_IN } from './wire.js';

export interface PostgresScript {
  /** The script's statements as they arrive. When `plan` is asked, there is only the first. */
  statements: string[];
}

export interface PostgresPlan extends JobPlan {
  /**
   * What each of its statements returns.
   * @default no rows
   */
  rows?: readonly Row[];
}

type Job = StandInJob<PostgresScript, PostgresPlan>;

interface Session {
  heardAt: number;
  /** The key of the attempt that it has. */
  key?: string;
  /** The key that it last asked for. SQL that it sends after a refusal is a second job of that attempt. */
  askedFor?: string;
  job?: Job;
}

/** After this long a silent session has lost its client, and is rolled back. */
const SILENCE = 30 * SECOND;
const LONGEST_WAIT = 10 * SECOND;

const bodySchema = z.object({ data: z.base64() });

/**
 * Postgres as Relatch uses it, for the functions of the embedded engine. It keeps the markers, and runs none of a task's
 * SQL: each time that a script begins is a job, which goes as `plan` says.
 */
export class PostgresStandIn extends StandIn<PostgresScript, PostgresPlan> {
  /** The scripts that have committed, oldest first. */
  readonly committed: Job[] = [];
  /** By the attempt's key. An outcome is JSON, and SQL with no transaction has none until it ends. */
  readonly markers = new Map<string, { outcome?: string; writtenAt: number }>();
  readonly #sessions = new Map<string, Session>();
  #tableId: string | undefined;

  static start(options: StandInOptions<PostgresScript, PostgresPlan> = {}): Promise<PostgresStandIn> {
    return new PostgresStandIn(options).listen();
  }

  get credentials(): Record<string, string> {
    return { url: `postgres://tester@${STAND_IN_HOST}:${new URL(this.url).port}/test?sslmode=disable` };
  }

  /** Postgres forgets a job only when the table of markers is dropped. */
  override forget(id: string): void {
    super.forget(id);
    this.#tableId = undefined;
  }

  protected override catchUp(): void {
    for (const [id, { heardAt }] of this.#sessions) if (this.now() - heardAt > SILENCE) this.#end(id);
  }

  protected route({ path, body }: Incoming): Route {
    const sent = readSent(Buffer.from(bodySchema.parse(body).data, 'base64'));
    const operation = sent.is === 'own' ? ownOperation(sent.sql) : sent.is;
    return { operation, handle: () => ok(this.#reply(path, sent)) };
  }

  #reply(id: string, sent: Sent): SocketReply {
    const reply = (data: Buffer) => ({ data: data.toString('base64') });
    if (sent.is === 'startup') this.#sessions.set(id, { heardAt: this.now() });
    const session = this.#sessions.get(id);
    if (sent.is === 'goodbye') this.#end(id);
    if (!session || sent.is === 'goodbye') {
      return sent.is === 'goodbye' ? { data: '' } : reply(failure('57P01', 'terminating connection'));
    }
    session.heardAt = this.now();
    if (sent.is === 'startup') return reply(SIGNED_IN);
    if (sent.is === 'own') return reply(this.#own(session, sent.sql));

    if (sent.is === 'statement' && session.job) session.job.request.statements.push(sent.sql);
    else if (sent.is === 'statement') session.job = this.startJob(session.askedFor ?? id, { statements: [sent.sql] });
    const { state, endsAt = 0, plan } = session.job ?? {};
    if (state === 'running') return { data: '', askAgainMs: Math.min(endsAt - this.now(), LONGEST_WAIT) };
    return reply(state === 'succeeded' ? result(plan?.rows) : failure('P0001', 'The script failed, as planned.'));
  }

  #own(session: Session, sql: string): Buffer {
    const [first = '', ...others] = stringsIn(sql);
    const holders = (key: string) => [...this.#sessions].filter(([, each]) => each.key === key);
    const write = (key: string, outcome?: string) => this.markers.set(key, { outcome, writtenAt: this.now() });
    this.#tableId ??= randomUUID();
    switch (ownOperation(sql)) {
      case 'submit':
        session.askedFor = first;
        if (this.markers.has(first) || holders(first).length > 0) return result();
        session.key = first;
        if (sql.endsWith('COMMIT')) write(first);
        return result([{ key: first }]);
      case 'commit':
        write(others[0] ?? '', first);
        this.#commit(session);
        return result();
      case 'settle': {
        if (holders(first).some(([, each]) => each !== session)) return failure('55P03', 'lock timeout');
        const marker = this.markers.get(first);
        if (!marker?.outcome) write(first, others[marker ? 1 : 0]);
        this.#commit(session);
        return result();
      }
      case 'cancel':
        for (const [id, { key }] of this.#sessions) if (key && sql.includes(`(${lockOf(key)})`)) this.#end(id);
        return result();
      case 'status': {
        const marker = this.markers.get(first);
        const running = holders(first).length > 0 ? 't' : 'f';
        return result([{ id: this.#tableId, running, key: marker ? first : null, outcome: marker?.outcome ?? null }]);
      }
      default:
        return result([{ id: this.#tableId }]);
    }
  }

  #commit(session: Session): void {
    if (session.job?.state === 'succeeded') this.committed.push(session.job);
    session.key = undefined;
  }

  #end(id: string): void {
    this.#sessions.get(id)?.job?.end('cancelled');
    this.#sessions.delete(id);
  }
}

const OPERATIONS = Object.entries({
  submit: 'pg_try_advisory',
  commit: 'RELEASE',
  settle: 'pg_advisory_xact_lock',
  cancel: 'pg_terminate_backend',
  status: 'pg_locks',
});

/** Which of Relatch's own texts this is. */
function ownOperation(sql: string): string {
  const words = lexer.sqlTokens(sql).filter((token) => /^\w+$/.test(token));
  return OPERATIONS.find(([, start]) => words.some((word) => word.startsWith(start)))?.[0] ?? 'prepare';
}

/** Keys and outcomes, which Relatch writes as `E'…'`. */
function stringsIn(sql: string): string[] {
  const strings = [...lexer.tokensOf(sql)].filter(({ kind }) => kind === 'escapeString');
  return strings.map(({ text }) => text.slice(2, -1).replace(/(['\\])\1/g, '$1'));
}
