import { setTimeout as pause } from 'node:timers/promises';
import type { VirtualClock } from '../local/clock.js';
import type { Dag } from '../model/dag/manifest.js';
import type { RunKey } from '../model/format/common.js';
import type { JsonObject } from '../model/json.js';
import { awaitedDate } from '../model/run/awaited.js';
import { periodAt } from '../model/run/calendar.js';
import type { RunDocument } from '../model/run/documents.js';
import { dateOfRun } from '../model/run/ids.js';
import { isOver } from '../model/run/states.js';
import { triggeredPeriod } from '../model/run/triggered.js';
import { DAY } from '../model/time/time.js';
import type { RunStart } from '../operations/start.js';
import { startRun } from '../operations/start.js';
import type { OtherRun } from './runs.js';
import type { TestStack } from './stack.js';
import { readRun } from './stack.js';

// No schedule fires under `runDag`, so it starts the runs that a dag waits for itself.

/** Starts a run, after the other runs that are given a date and all those that any of them will wait for. */
export async function startTogether(
  stack: TestStack,
  main: OtherRun & { event?: JsonObject },
  others: readonly OtherRun[],
  clock: VirtualClock | undefined,
): Promise<RunKey> {
  // A wait is for a date's own run, which a trigger with a key does not make.
  const triggered = new Set(
    [main, ...others].flatMap(({ dag }) =>
      linksOf(dag).flatMap((link) => (link.triggers && !link.hasKey ? link.dag : [])),
    ),
  );
  const reached = new Set<string>();

  async function startAwaited(dag: Dag, logicalDate: string, hasKey = false): Promise<void> {
    if (!hasKey) reached.add(`${dag.id} ${logicalDate}`);
    for (const link of linksOf(dag).filter(({ hasDate }) => !hasDate)) {
      const other = others.find((each) => each.dag.id === link.dag);
      const dateIn = (to: Dag) =>
        link.triggers
          ? triggeredPeriod(periodAt(dag, Date.parse(logicalDate)), to).logicalDate
          : awaitedDate(to, logicalDate);
      const date = other && dateIn(other.dag);
      if (!other || date === undefined || reached.has(`${link.dag} ${date}`)) continue;
      if (link.triggers) await startAwaited(other.dag, date, link.hasKey);
      else await (triggered.has(link.dag) ? startAwaited(other.dag, date) : start({ ...other, date }));
    }
  }

  async function start({ dag, date, params }: OtherRun): Promise<RunStart> {
    const { logicalDate } = await stack.client.call('planStart', { dag: dag.id, date, params });
    await startAwaited(dag, logicalDate);
    const started = await stack.start(dag.id, { date: logicalDate, params });
    await clock?.advance(0);
    // A repeat starts nothing. It throws if the execution refused the run.
    await startRun(stack.client.stack, started, {});
    return started;
  }

  for (const other of others) if (other.date !== undefined) await start(other);
  if (!main.event) return start(main);
  const run = await stack.client.call('giveEvent', { dag: main.dag.id, event: main.event });
  await startAwaited(main.dag, dateOfRun(run.runId), true);
  return run;
}

function linksOf({ tasks }: Dag) {
  return tasks.flatMap(({ kind, options }) =>
    kind.is === 'other_dag' ? [{ ...kind, hasDate: 'date' in options, hasKey: 'key' in options }] : [],
  );
}

/** As long as Step Functions lets an execution run. */
const LONGEST_RUN = 366 * DAY;

/** Every run of the dags, once each is over or waits for an earlier run that nobody is going to mend. */
export async function runsAtRest(stack: TestStack, dags: readonly Dag[], clock: VirtualClock | undefined) {
  for (; ; await pause(50)) {
    await clock?.runUntil(stack.isIdle, { limitMs: LONGEST_RUN });
    if (!stack.isIdle()) continue;
    const runs = (await Promise.all(dags.map(({ id }) => allRuns(stack, id)))).flat();
    const rests = ({ state, waiting }: RunDocument) => isOver(state) || waiting?.reason === 'previous_run';
    if (runs.every(rests) && stack.isIdle()) return runs;
  }
}

async function allRuns({ client }: TestStack, dag: string): Promise<RunDocument[]> {
  const documents: RunDocument[] = [];
  for (let before: string | null | undefined; before !== null; ) {
    const { runs, next } = await client.call('runs', { dag, before });
    for (const { runId } of runs) documents.push(await readRun({ client }, dag, runId));
    before = next;
  }
  return documents;
}
