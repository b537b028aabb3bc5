import { digestOf } from '../digest.js';
import type { Execution } from '../format/common.js';
import type { RunRecord, Start } from '../format/run-record.js';

// Who started a run, and which execution stands for it.

/** Whether this execution, as often redriven, is the one that stands for the run. */
export function isExecutionOf({ execution }: RunRecord, { arn, redrive }: Pick<Execution, 'arn' | 'redrive'>): boolean {
  return execution?.arn === arn && execution.redrive === redrive;
}

/** The id of the start that an execution makes, and then those that it made before it was redriven. */
export function startIdsOf({ arn, redrive }: Pick<Execution, 'arn' | 'redrive'>): [string, ...string[]] {
  const idOf = (count: number) => digestOf(`${arn}#${count}`);
  return [idOf(redrive), ...Array.from({ length: redrive }, (_, count) => idOf(count))];
}

/** The backfill that the run is a date of, or whose run triggered it. */
export function backfillBehind({ dag, backfill, start }: RunRecord): { dag: string; id: string } | undefined {
  return backfill ? { dag, id: backfill.id } : start.origin?.backfill;
}

/** Whether a person asked for this start of a run that existed. A `triggerDag` task also makes one by itself, when it retries. */
export function isByPerson({ by, origin }: Start): boolean {
  return by !== 'trigger' || origin?.byPerson === true;
}
