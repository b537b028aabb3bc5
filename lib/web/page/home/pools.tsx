import type { TaskKey } from '../../../model/format/common.js';
import { SECOND } from '../../../model/time/time.js';
import type { PoolDocument } from '../../../operations/queries/pools.js';
import { useLive } from '../api.js';
import { number } from '../format.js';
import { DagRun } from '../parts.js';
import { href } from '../route.js';

export function Pools() {
  const pools = useLive('pools', {}, 5 * SECOND).data ?? [];
  if (pools.length === 0) return null;
  return (
    <section class="card pools" aria-label="Pools" tabIndex={-1}>
      <h2>Pools</h2>
      {pools.map((pool) => (
        <Pool key={pool.name} pool={pool} />
      ))}
    </section>
  );
}

function Pool({ pool }: { pool: PoolDocument }) {
  const { name, size, holders, waiters, moreWaiters } = pool;
  const waiting = waiters.length + moreWaiters;
  const line = ({ dag, runId, logicalDate, task }: TaskKey & { logicalDate: string }, note: string | false) => (
    <li key={`${dag} ${runId} ${task}`}>
      <a href={href({ dag, run: runId, task })}>
        {dag} / {task}, <DagRun {...{ dag, runId, logicalDate }} />
      </a>{' '}
      <small>{note}</small>
    </li>
  );
  return (
    <details>
      <summary>
        <b>{name}</b>{' '}
        <small>
          {holders.length} of {size} held{waiting > 0 && `, ${number(waiting)} waiting`}
        </small>
        <span class="progress" aria-hidden="true">
          <span data-state="running" style={{ width: `${(100 * holders.length) / size}%` }} />
        </span>
      </summary>
      <h3>{holders.length > 0 ? 'Holding' : 'Nobody holds a slot'}</h3>
      <ul>{holders.map((holder) => line(holder, !holder.followed && 'ended; its job may still be running'))}</ul>
      {waiting > 0 && <h3>Waiting, in order</h3>}
      <ol>{waiters.map((waiter) => line(waiter, waiter.backfill && 'backfill'))}</ol>
      {moreWaiters > 0 && <small>and {number(moreWaiters)} more</small>}
    </details>
  );
}
