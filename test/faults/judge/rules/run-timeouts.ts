import { MINUTE, SECOND } from '../calendar.js';
import { CHECKED } from '../checked.js';
import { dagIn } from '../dags.js';
import { isByTimeout } from '../history.js';

/** Without a fault, the run's own execution wakes for it. With one, it may take a few sweeps. */
const noticedWithin = ({ faults, asked }) =>
  faults.length > 0 || asked.some(({ what }) => what === 'crash') ? 20 * MINUTE : MINUTE;

const isRunning = (record) => record?.state === 'running' && !record.stop;

/** A run times out once it has been running for its dag's `timeoutSeconds` under one start, and no sooner. */
export function* runTimeouts(history) {
  for (const run of history.runs) {
    const limits = history.versions.map((version) => (dagIn(version, run.dag)?.timeoutSeconds ?? Infinity) * SECOND);
    let [began] = run.writes;
    for (const write of run.writes) {
      const { record, before, at } = write;
      const goesOn = isRunning(record) && isRunning(before) && record.start.id === before.start.id;
      if (isRunning(before) && !goesOn) {
        const isTimedOut = record.stop && isByTimeout(write);
        if (isTimedOut) yield CHECKED;
        if (isTimedOut && at < began.by.at + Math.min(...limits))
          yield `timeout: ${run.name} was stopped before its time was up`;
        const due = Math.max(began.at + Math.max(...limits), ...history.outages.map(({ to }) => to + 20 * MINUTE));
        if (at > due + noticedWithin(history)) yield `timeout: ${run.name} ran on after its time was up`;
      }
      if (!goesOn) began = write;
    }
  }
}
