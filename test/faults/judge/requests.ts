import { dagIn } from './dags.js';

// What became of the execution through which a person asked for something.

/** When it ended, and with which error. */
export function endOf(history, { arn, redrive }) {
  const next = history.asked.find((each) => each.before && each.arn === arn && each.redrive > redrive);
  const { status, error, stopDate = history.endedAt } = next?.before ?? history.executionAt(arn) ?? {};
  return { status, error, at: stopDate };
}

/** Whether the person can see that it was cut short: it was stopped or failed by AWS, or its machine was deleted. */
export function wasCutShort(history, request) {
  const { arn, redrive, dag } = request;
  const isAgainstIt = (each) => ['stop', 'crash'].includes(each.what) && each.arn === arn && each.redrive === redrive;
  const { status, at } = endOf(history, request);
  if (status === 'SUCCEEDED') return false;
  const metOutage = history.outages.some(({ of, from, to }) => of === 'aws' && from <= at && to >= at - 60_000);
  return (
    history.asked.some(isAgainstIt) ||
    metOutage ||
    (status !== 'FAILED' && history.apps.some((app) => !dagIn(app, dag)))
  );
}
