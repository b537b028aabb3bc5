import { errorInfo } from '../../model/errors.js';
import { hasTemplate } from '../../model/template/syntax.js';
import { invoke } from '../code/clients.js';
import { errorIn } from '../code/lambda-error.js';
import { type AttemptCall, type Call, defineConnector } from '../connector.js';
import { lasting } from '../connector-error.js';
import { awsFailure } from '../kit/aws.js';
import { checkEach } from '../kit/check.js';
import { credentialsSchema, type PostgresCredentials, serverOf } from './credentials.js';
import { NESTED_ARRAY, postgresDialect } from './dialect/places.js';
import { CONNECTORS, FUNCTION_VARIABLE, type Handover, type Server } from './handover.js';
import { mayBePruned, readyTable, tableFailure } from './marker-table.js';
import { readMarker, settle, terminate } from './markers.js';
import { optionsWith, type PostgresSqlOptions } from './options.js';
import { CANCELLED, INTERRUPTED } from './outcome.js';
import { type Session, withSession } from './session.js';
import { statusOfMarker } from './status.js';

type Target = Pick<PostgresSqlOptions, 'host' | 'database'>;

export interface PostgresRequest extends Target {
  sql: string;
  transaction: boolean;
  /** Of the table that will hold its marker. */
  tableId: string;
}

/** Has the Postgres function run a script. The job's id is the attempt's key, and its state is that key's marker. */
export const postgresConnector = defineConnector<PostgresSqlOptions, PostgresRequest, PostgresCredentials>({
  name: CONNECTORS.sql,
  vendor: 'postgres',
  sampleOutput: { rows: [{}], rowCount: 1, truncated: false },
  options: optionsWith({}),
  credentials: credentialsSchema,
  sqlFields: ['sql'],
  sqlDialect: postgresDialect,
  references: NESTED_ARRAY,

  async prepare({ sql, transaction = true, host, database }, call) {
    const tableId = await onServer({ host, database }, call, readyTable);
    return { kind: 'ready', request: { sql, transaction, host, database, tableId } };
  },

  async submit(request, call) {
    await send(request, call);
    return { kind: 'started', job: { id: call.key } };
  },

  status: (job, call) =>
    onServer(job.request, call, async (session) => {
      for (;;) {
        const status = statusOfMarker(await readMarker(session, job.id), job, call, call.now());
        if (status !== 'give up') return status;
        await settle(session, job.id, INTERRUPTED);
      }
    }),

  resume: ({ request }, call) => send(request, call),

  cancel: ({ id, request }, call) => onServer(request, call, (session) => terminate(session, id, CANCELLED)),

  check(call, tasks) {
    const known = tasks.filter(({ host, database }) => !hasTemplate([host, database].join()));
    const targets = new Map(known.map((task) => [[task.host, task.database].join(), task]));
    return checkEach(targets.values(), async (target) => {
      await onServer(target, call, readyTable);
      const reply = await handOver({ op: 'check', server: serverOf(call.credentials, target) }, call);
      if (!reply?.failed) return;
      const { name, message } = errorIn(reply.text);
      throw lasting(name, message);
    });
  },
});

/** For Relatch's own statements. */
export function onServer<T>(
  target: Target,
  { credentials, signal }: Call<PostgresCredentials>,
  use: (session: Session, server: Server) => Promise<T>,
): Promise<T> {
  const server = serverOf(credentials, target);
  return withSession(server, signal, (session) => use(session, server)).catch((error: unknown) =>
    Promise.reject(tableFailure(error, server)),
  );
}

async function send(request: PostgresRequest, call: AttemptCall<PostgresCredentials>): Promise<void> {
  // The marker of an earlier send may have been removed by now.
  if (mayBePruned(call.since, call.now())) return;
  const { sql, transaction, tableId } = request;
  const server = serverOf(call.credentials, request);
  await handOver({ op: 'run', server, key: call.key, tableId, sql, transaction }, call);
}

/** Undefined if a deployment has removed the function. The marker still tells what became of an earlier send. */
async function handOver(handover: Handover, { signal }: Call<unknown>) {
  const FunctionName = process.env[FUNCTION_VARIABLE];
  if (!FunctionName) return undefined;
  const InvocationType = handover.op === 'run' ? 'Event' : 'RequestResponse';
  try {
    return await invoke({ FunctionName, InvocationType, Payload: JSON.stringify(handover) }, signal);
  } catch (error) {
    if (handover.op === 'run' && errorInfo(error).name === 'ResourceNotFoundException') return undefined;
    throw awsFailure('Lambda', error, 'Relatch may not call its own Postgres function. Deploy the stack again.');
  }
}
