import { dagIn } from '../dags.js';
import { endOf, wasCutShort } from '../requests.js';

/** A mark takes effect on the task that it names, or is rightly refused. What it then means is in `expected.ts`. */
export function* marks(history) {
  for (const request of history.asked.filter(({ what, refused }) => what === 'mark' && !refused)) {
    const { dag, date } = request;
    const id = request.input.task;
    const run = history.run(dag, date);
    if (run.task(id).ends.some(({ mark }) => mark === request) || wasCutShort(history, request)) continue;
    const { error, at } = endOf(history, request);
    const found = run.recordsDuring(request.at, at);
    const reasons = {
      RunInProgress: found.some((record) => record?.state === 'running'),
      UnknownRun: found.includes(undefined),
      UnknownTask: found.some((record) => record?.graph.every((node) => node.id !== id)),
      UnknownDag: history.apps.some((app) => !dagIn(app, dag)),
    };
    if (!reasons[error]) yield `lost: the mark of ${run.name} ${id}`;
  }
}
