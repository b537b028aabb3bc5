import { TRIGGER_DAG, WAIT_FOR_DAG } from '../../../model/dag/kinds.js';
import type { RunKey } from '../../../model/format/common.js';
import type { TaskDocument } from '../../../model/run/documents.js';
import { DagRun } from '../parts.js';
import { href } from '../route.js';

/** The run that a `waitForDag` or `triggerDag` task has come to. */
export function otherRunOf(connector: string | undefined, { output }: TaskDocument) {
  if (connector !== WAIT_FOR_DAG && connector !== TRIGGER_DAG) return undefined;
  // Outputs of formats 1 and 2 have no `runId`.
  const { dag, logicalDate, runId = logicalDate } = output ?? {};
  if (typeof dag !== 'string' || typeof runId !== 'string' || typeof logicalDate !== 'string') return undefined;
  return { dag, runId, logicalDate };
}

export function OtherRun({ dag, runId, logicalDate, task }: RunKey & { logicalDate: string; task?: string }) {
  return (
    <a href={href({ dag, run: runId, task })}>
      {dag}, <DagRun {...{ dag, runId, logicalDate }} />
    </a>
  );
}
