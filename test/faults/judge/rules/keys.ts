import { CHECKED } from '../checked.js';

/** A start with a key goes to that key's run, and makes one only if there is none. One with no date or key makes a new run. */
export function* keys({ runs }) {
  for (const run of runs) {
    for (const start of run.starts.filter(({ record }) => record.start.by === 'person')) {
      const { request, before, record, index } = start;
      if (!request || (request.date !== undefined && request.input.key === undefined)) continue;
      yield CHECKED;
      const { key } = request.input;
      if (record.key !== key) yield `key: ${run.name} is not the run of ${key ?? 'a start with no key'}`;
      // The invocation of a failed execution may be slower than that execution's redrive, which means the same run.
      const isOthers = before && run.starts[0].request?.arn !== request.arn;
      if (key === undefined && isOthers && request.what === 'start')
        yield `key: a start with no date joined ${run.name}`;
      const isTwin = (other) => other.dag === run.dag && other.at({ index: index - 0.5 })?.key === key;
      if (key !== undefined && !before && runs.some(isTwin)) yield `key: ${run.name} is a second run of ${key}`;
    }
  }
}
