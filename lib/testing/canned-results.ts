import { outputOf } from '../connectors/kit/aws.js';
import type { Play } from '../local/engine-types.js';
import { nodeIdOf } from '../model/dag/ids.js';
import type { Dag } from '../model/dag/manifest.js';
import { errorInfo, Refusal } from '../model/errors.js';
import { type Json, own } from '../model/json.js';

export type CannedResults = Record<string, Json | Error>;

/** Gives these tasks their results, in place of running their programs. */
export function playing(dag: Dag, results: CannedResults): Play {
  const programs = dag.tasks.filter(({ home }) => home).map(({ id }) => id);
  const stray = Object.keys(results).find((task) => !programs.includes(nodeIdOf(task)));
  if (stray !== undefined) {
    const known = programs.join(', ') || 'none';
    throw new Refusal(
      'InvalidInput',
      `results: "${stray}" is no runPython, runShell, dbtCore or runContainer task. Those of the dag: ${known}.`,
    );
  }
  return (attempt) => {
    const result =
      attempt.dag === dag.id
        ? [attempt.task, nodeIdOf(attempt.task)].map((id) => own(results, id)).find((each) => each !== undefined)
        : undefined;
    if (result === undefined) return undefined;
    if (result instanceof Error) return Promise.resolve({ state: 'failed', error: errorInfo(result) });
    return Promise.resolve({ state: 'succeeded', output: result === null ? {} : outputOf(JSON.stringify(result)) });
  };
}
