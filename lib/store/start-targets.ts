import { Refusal } from '../model/errors.js';
import type { ScheduleMove } from '../model/format/dag-state.js';
import type { RunRecord } from '../model/format/run-record.js';
import { calendarOf, periodOfRun } from '../model/run/calendar.js';
import { dateOfRun, isKeyedRunId, keyedRunId, typedRunId } from '../model/run/ids.js';
import { type NewRun, runOfPeriod } from '../model/run/run.js';
import { bareDay, resolveDate } from '../model/time/dates.js';
import { formatInstant } from '../model/time/time.js';
import { findInstant, type ScheduledDag } from './periods.js';
import { type DateUse, findRunId, idsWithin } from './run-dates.js';
import { getRunIdOfKey } from './run-keys.js';
import { getRun, type StoredRun } from './runs.js';
import type { Table } from './table.js';
import { requireRun } from './views.js';

// Which run a person's start is for. The control function asks in order to start it, and the client to follow it.

export interface StartTarget {
  /** The run that the start's date or id names. */
  runId?: string;
  key?: string;
  /** When the start was asked for. It is the logical date of a new run that has been given none. */
  at: string;
  /** The start's execution, and the ids of the starts that this has made. */
  execution: string;
  startIds: readonly string[];
}

export type FoundTarget = NewRun & { run?: StoredRun };

/** A start's `runId`, from the date or id that was typed. With a key it is only a date: that of the key's run, or a new one's. */
export async function findRunToStart(
  table: Table,
  dag: ScheduledDag,
  typed: string,
  key: string | undefined,
  use: DateUse = 'start',
) {
  if (key === undefined) return findRunId(table, dag, typed, use);
  if (typedRunId(typed) !== undefined) {
    throw new Refusal('InvalidInput', "Bad input: a run's id names the run already, so give no key with it.");
  }
  const ofDay = bareDay(typed) && (await getRunIdOfKey(table, dag.id, key, idsWithin(typed, dag)));
  return ofDay ? dateOfRun(ofDay) : formatInstant(resolveDate(typed, dag));
}

export async function findStartTarget(
  table: Table,
  dag: ScheduledDag,
  target: StartTarget,
  move?: ScheduleMove,
): Promise<FoundTarget> {
  const { runId, key, at } = target;
  if (runId !== undefined && isKeyedRunId(runId)) return existing(dag, await requireRun(table, { dag: dag.id, runId }));
  if (key !== undefined) return findByKey(table, dag, key, runId, at);
  if (runId === undefined) return findUndated(table, dag, target);
  return runOfPeriod(await findInstant(table, dag, runId, move));
}

function existing(dag: ScheduledDag, run: StoredRun): FoundTarget {
  return { ...periodOfRun(run, dag), runId: run.runId, key: run.key, run };
}

async function findOwnId(table: Table, dag: ScheduledDag, runId: string): Promise<FoundTarget> {
  const run = await getRun(table, { dag: dag.id, runId });
  const logicalDate = dateOfRun(runId);
  return run ? existing(dag, run) : { runId, logicalDate, calendar: calendarOf(dag, logicalDate) };
}

async function findByKey(table: Table, dag: ScheduledDag, key: string, date: string | undefined, at: string) {
  const latest = await getRunIdOfKey(table, dag.id, key);
  const found = await findOwnId(
    table,
    dag,
    date === undefined ? (latest ?? keyedRunId(at, key)) : keyedRunId(date, key),
  );
  if (found.run || latest === undefined) return { ...found, key };
  throw new Refusal(
    'InvalidDate',
    `The key ${JSON.stringify(key)} of dag "${dag.id}" already has the run ${latest}, of another date. ` +
      'Leave out the date to continue that run, or give another key.',
  );
}

/** A start with neither date nor key is a new run. It has its date as its id, unless that is or could be another run's. */
async function findUndated(table: Table, dag: ScheduledDag, { at, execution, startIds }: StartTarget) {
  const [own, ofDate] = await Promise.all([
    findOwnId(table, dag, keyedRunId(at, execution)),
    findOwnId(table, dag, at),
  ]);
  const isFree = ofDate.run ? wasStartedBy(ofDate.run, startIds) : !ofDate.calendar.isTick && !ofDate.calendar.isDaily;
  return isFree && !own.run ? ofDate : own;
}

export function wasStartedBy({ start, earlierStarts = [] }: RunRecord, startIds: readonly string[]): boolean {
  return [start.id, ...earlierStarts].some((id) => startIds.includes(id));
}
