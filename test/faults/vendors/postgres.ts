import { postgresCheck, postgresSql, waitForSql } from '../../../lib/index.js';
import { PostgresStandIn } from '../../../lib/testing/postgres/stand-in.js';

// An attempt's SQL may begin many times, and is rolled back all but once. So the attempt is the job, from its first send
// until its marker has an outcome. Each further commit of its SQL is a job too, which the judge takes for a duplicate.

/** The SQL says how it goes, since the function that sends it works for no task that the ledger knows. */
const kind =
  (make, fixed) =>
  ({ seconds = 3, fails = false, isTrue = true, ...options }, tag) =>
    make({ sql: `SELECT work('${tag}', ${seconds}, ${fails}, ${isTrue})`, ...fixed, ...options });

function plan({ statements: [sql] }) {
  const [seconds, fails, ok] = JSON.parse(`[${/', (.*)\)$/.exec(sql)[1]}]`);
  return { seconds, outcome: fails ? 'failed' : 'succeeded', rows: [{ ok }] };
}

const random = ({ pick, chance }) => ({ seconds: pick([0, 20, 120]), fails: chance(0.2) });

function linesOf(standIn, tasks, { dag, runId, task, intent: { key, request } }) {
  const known = tasks.find(({ record }) => record.attempt?.jobId === key);
  const first = standIn.jobs.find(({ id }) => id === key);
  const startedAt = Math.min(known?.at ?? Infinity, first?.startedAt ?? Infinity);
  if (startedAt === Infinity) return [];
  const line = { id: key, owner: `${dag} ${runId} ${task}`, sent: { key }, request, startedAt };

  const marker = standIn.markers.get(key);
  const endedAt = marker?.writtenAt ?? Infinity;
  const commits = standIn.committed.filter(({ id }) => id === key);
  if (commits.length > 0) {
    const foundNothing = !first.plan.rows[0].ok;
    return commits.map(() => ({ ...line, state: foundNothing ? 'failed' : 'succeeded', foundNothing, endedAt }));
  }
  const { state, neverBegan } = marker ? JSON.parse(marker.outcome) : { state: 'running' };
  // A marker cannot make a success of SQL that did not commit.
  return { ...line, state: state === 'succeeded' ? 'failed' : state, neverBegan, endedAt };
}

export const postgres = {
  name: 'postgres',
  tasks: {
    postgres: { make: kind(postgresSql), random, weight: 2 },
    postgresCheck: {
      make: kind(postgresCheck, { expect: 'all_true' }),
      random: (choices) => ({ ...random(choices), isTrue: choices.chance(0.7) }),
    },
    waitForPostgres: { make: kind(waitForSql, { vendor: 'postgres' }), weight: 0 },
  },
  start: ({ now }) => PostgresStandIn.start({ now, plan }),
  lines(standIn, _engine, { writes }, secret) {
    const tasks = writes.filter(({ kind, record }) => kind === 'tasks' && record);
    const intents = tasks.map(({ record }) => record).filter(({ intent }) => intent?.credentials === secret);
    const firsts = new Map(intents.toReversed().map((record) => [record.intent.key, record]));
    return [...firsts.values()].flatMap((record) => linesOf(standIn, tasks, record));
  },
};
