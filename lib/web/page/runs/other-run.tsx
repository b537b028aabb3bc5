import { TRIGGER_DAG, WAIT_FOR_DAG } from '../../../model/dag/kinds.js';
import type { RunKey } from '../../../model/format/records.js';
import type { TaskDocument } from '../../../model/run/documents.js';
import { DagTime } from '../parts.js';
import { href } from '../route.js';

/** The run that a `waitForDag` or `triggerDag` task has come to. */
export function otherRunOf(connector: string | undefined, { output }: TaskDocument): RunKey | undefined {
  if (connector !== WAIT_FOR_DAG && connector !== TRIGGER_DAG) return undefined;
  const { dag, logicalDate } = output ?? {};
  return typeof dag === 'string' && typeof logicalDate === 'string' ? { dag, logicalDate } : undefined;
}

export function OtherRun({ dag, logicalDate, task }: RunKey & { task?: string }) {
  return (
    <a href={href({ dag, run: logicalDate, task })}>
      {dag}, <DagTime dag={dag} instant={logicalDate} />
    </a>
  );
}
