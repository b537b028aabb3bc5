import type { DeployedStack } from '../../client/deployed-stack.js';
import type { ActionDocument } from '../../model/run/action-text.js';
import { formatInstant } from '../../model/time/time.js';
import { listActions } from '../../store/actions.js';

const ACTIONS_SHOWN = 200;

export async function readHistory(
  { dag, date }: { dag: string; date?: string },
  stack: DeployedStack,
): Promise<ActionDocument[]> {
  const subject =
    date === undefined ? { dag: (await stack.findDagOrRemoved(dag)).id } : await stack.findRun({ dag, date });
  const actions = await stack.read((table) => listActions(table, subject, ACTIONS_SHOWN));
  return actions.map(({ at, by, operation, details }) => ({ at: formatInstant(at), by, operation, details }));
}
