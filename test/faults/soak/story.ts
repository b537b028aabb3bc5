import { createHash } from 'node:crypto';
import { START } from '../rig/rig.js';

const seconds = (time) => ((time - START) / 1000).toFixed(3);
const short = (text) => text?.split(':').at(-1).slice(-14);
const brief = (fields) => JSON.stringify(fields).replaceAll('"', '');

const SUMMARIES = {
  runs: ({ state, start, execution, stop, graph, retired, waitsForPast, error }) => ({
    state,
    waitsForPast: waitsForPast && true,
    start: `${start.by} ${start.id.slice(0, 4)}`,
    execution: short(execution?.arn),
    stop: stop && true,
    graph: graph.map(({ id }) => id),
    retired,
    error: error?.name,
  }),
  tasks: ({
    state,
    tryId: { startId },
    launch,
    execution,
    ready,
    decision,
    intent,
    attempt,
    cancel,
    outage,
    waiting,
    error,
    items,
    item,
  }) => ({
    state,
    start: startId.slice(0, 4),
    execution: launch && short(execution),
    ready,
    decision,
    intent: intent?.key.slice(0, 4),
    job: attempt && `${short(attempt.jobId)} ${attempt.outcome ?? 'open'}`,
    cancel: cancel?.reason,
    poolSlot: (intent ?? attempt)?.poolSlot?.index,
    waiting: waiting?.reason,
    outage: outage?.error.name,
    error: error?.name,
    list: (items?.list?.id ?? item?.list)?.slice(0, 4),
    mayHaveJobs: items?.mayHaveJobs,
    counts: items?.counts,
    pass: items?.pass && `${items.pass.mode} at ${items.pass.cursor} of ${items.pass.size}, with ${items.pass.active}`,
  }),
  backfills: ({ state, cancelling, counts }) => ({ state, cancelling, counts }),
};

SUMMARIES.items = SUMMARIES.tasks;

/** A played schedule for a person to read: the dags, and then its calls, requests, writes and jobs in order. */
export function storyOf({ trace, evidence: { apps, versions, asked, writes, jobs } }) {
  const lines = [
    ...trace,
    ...versions.map(({ at, label }) => `${seconds(at)} === the functions are at ${label}`),
    ...asked.map(({ at, what, arn, input }) => `${seconds(at)} === ${what} ${short(arn) ?? ''} ${brief(input ?? '')}`),
    ...writes.flatMap(({ at, kind, record }) => {
      if (!record || !SUMMARIES[kind]) return [];
      const name = [record.dag, record.runId, record.task].filter(Boolean).join(' ');
      return `${seconds(at)} +++ ${name} ${brief(SUMMARIES[kind](record))}`;
    }),
    ...jobs.flatMap(({ startedAt, endedAt, forgottenAt, id, owner, state }) => [
      `${seconds(startedAt)} *** job ${short(id)} of ${owner} begins`,
      `${seconds(endedAt)} *** job ${short(id)} ${state}`,
      ...(forgottenAt ? [`${seconds(forgottenAt)} *** job ${short(id)} is forgotten`] : []),
    ]),
  ];
  const dags = apps.map(
    ({ label, dags, changes = [], pools }) => `${label} ${changes.join('; ')} ${brief({ pools, dags })}`,
  );
  return [...dags, ...lines.sort((a, b) => Number.parseFloat(a) - Number.parseFloat(b))].join('\n');
}

/** A number that differs between two plays of a seed unless they made the same writes and jobs at the same instants. */
export function fingerprintOf({ calls, evidence: { writes, jobs } }) {
  const written = writes.map(({ at, pk, record }) => [at, pk, record?.state, record?.execution]);
  const run = jobs.map(({ id, startedAt, endedAt }) => [id, startedAt, endedAt]);
  return createHash('sha256')
    .update(JSON.stringify([calls, written, run]))
    .digest()
    .readUInt32BE();
}
