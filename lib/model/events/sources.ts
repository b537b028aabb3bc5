import * as z from 'zod';
import { Refusal, within } from '../errors.js';
import { checkTemplates } from '../template/check.js';
import { sourcesOf } from '../template/expression.js';
import { expressionsIn } from '../template/fill.js';
import type { EventPattern } from './pattern.js';

// What a dag's `startOn` lists.

/** As `s3Object` or `awsEvent` returns it. `dag()` checks it, so that a refusal can name the dag. */
export interface StartSource {
  kind: 's3' | 'event';
  prefix?: string;
  suffix?: string;
  /** The template that names an event's run. */
  key?: string;
  problem?: string;
  /** Present only at synthesis: the options that may hold CDK constructs and tokens. */
  given?: () => unknown;
  /** Present only once it is deployed. Its rule sends this with each event. */
  id?: string;
  /** Where they are known before the deployment. */
  bucket?: string;
  pattern?: EventPattern;
}

const A_LIST = 'give a list such as [s3Object({ bucket })]';

export const startOnSchema = z.array(
  z.custom<StartSource>((source) => ['s3', 'event'].includes(Object(source).kind), A_LIST),
  A_LIST,
);

export function checkSources(dag: { id: string; timeZone: string }, sources: readonly StartSource[]): void {
  for (const { problem, key } of sources) {
    within(`Dag "${dag.id}", startOn`, () => {
      if (problem) throw new Refusal('InvalidDag', problem);
      if (key !== undefined) checkKey(dag, key);
    });
  }
}

/** A key that read anything else could differ between two deliveries of one event. */
function checkKey({ id, timeZone }: { id: string; timeZone: string }, key: string): void {
  const kinds = expressionsIn({ key }, {})
    .flatMap(sourcesOf)
    .map(({ kind }) => kind);
  if (kinds.length === 0 || kinds.some((kind) => kind !== 'event')) {
    throw new Refusal(
      'InvalidTemplate',
      "key: give a template that reads only the event, such as '{{ event.detail.orderId }}'",
    );
  }
  checkTemplates({ key }, {}, { dagId: id, taskId: '', timeZone, params: {}, upstream: [], hasEvent: true });
}
