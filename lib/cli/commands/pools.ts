import { remedy, textWithCommands } from '../../model/remedies.js';
import type { PoolDocument } from '../../operations/queries/pools.js';
import type { Session } from '../session.js';
import { columns, indented } from '../text.js';

export async function pools(session: Session): Promise<void> {
  const found = await session.connected(({ client }) => client.call('pools', {}));
  session.output.result(
    { pools: found },
    found.map((pool) => poolText(pool, session)).join('\n\n') || 'There are no pools.',
  );
}

function poolText({ name, size, holders, waiters, moreWaiters }: PoolDocument, session: Session): string {
  const unfollowed = 'the task has ended, and its job is not known to have';
  const freeing = holders.flatMap((holder) =>
    holder.followed
      ? []
      : textWithCommands(session.command(), {
          message: `A mark frees the slot of ${holder.task}.`,
          remedies: [remedy('If its work was done', 'markSucceeded', holder), remedy('If not', 'markFailed', holder)],
        }),
  );
  const rows = [
    ...holders.map(({ dag, runId, task, since, followed }) => [
      '  holds',
      dag,
      runId,
      task,
      followed ? `since ${since}` : `since ${since}; ${unfollowed}`,
    ]),
    ...waiters.map(({ dag, runId, task, backfill }) => ['  waits', dag, runId, task, backfill ? 'backfill' : '']),
  ];
  return [
    `${name}: ${holders.length} of ${size} taken, ${waiters.length + moreWaiters} waiting`,
    ...columns(rows),
    ...(moreWaiters > 0 ? [`  and ${moreWaiters} more`] : []),
    ...freeing.map((text) => indented(text, 2)),
  ].join('\n');
}
