import { deliverySchema, queuedAlertSchema, topicAlertSchema } from '../../lib/model/format/alerts.js';
import { backfillLockSchema, backfillSchema, dateOutcomeSchema } from '../../lib/model/format/backfill-record.js';
import { codeClaimSchema } from '../../lib/model/format/code.js';
import { dagStateSchema, queueEntrySchema } from '../../lib/model/format/dag-state.js';
import { poolHolderSchema } from '../../lib/model/format/pools.js';
import { taskSchema } from '../../lib/model/format/task-record.js';
import { waiterSchema } from '../../lib/model/format/waiting.js';
import { knownAddressSchema } from '../../lib/store/addresses.js';
import { isCodeAskedToStop } from '../../lib/store/code-claims.js';
import { getGraph } from '../../lib/store/graphs.js';
import { decode } from '../../lib/store/items.js';
import { lockHolderSchema, requestInFlightSchema } from '../../lib/store/resource-locks.js';
import { getIndexProgress } from '../../lib/store/run-index.js';
import { getRun } from '../../lib/store/runs.js';
import { taskHistorySchema } from '../../lib/store/task-history.js';
import { heardSchema } from '../../lib/store/webhooks.js';

/** Such as `runs`, `dag state`, `turn claim` or `waiters pool`. */
export function kindOf({ pk, sk }) {
  const [partition, name] = pk.split('#');
  const [row] = sk.split('#');
  if (partition === 'waiters') return `waiters ${name}`;
  if (partition === 'alerts' && name) return `alerts ${name} ${row}`;
  return ['dag', 'turn', 'code'].includes(partition) ? `${partition} ${row}` : partition;
}

const by = (schema) => (item) => decode(schema, item);
const byTheStore = (read) => (item, items) => {
  const get = async (schema, key) =>
    decode(
      schema,
      items.find(({ pk, sk }) => pk === key.pk && sk === key.sk),
    );
  return read({ get }, item, JSON.parse(item.data));
};

/** How today's code reads each kind of item that a release has stored. */
export const READERS = {
  addresses: by(knownAddressSchema),
  alerts: by(topicAlertSchema),
  'alerts pagerduty due': by(queuedAlertSchema),
  'alerts pagerduty held': by(queuedAlertSchema),
  'alerts slack due': by(queuedAlertSchema),
  'alerts slack held': by(queuedAlertSchema),
  backfills: by(backfillSchema),
  'code claim': by(codeClaimSchema),
  // Only that it exists is read.
  'code stop': byTheStore(
    async (table, { pk }, written) => (await isCodeAskedToStop(table, pk.split('#')[1])) && written,
  ),
  'dag backfill': by(backfillLockSchema),
  'dag durations': by(taskHistorySchema),
  'dag state': by(dagStateSchema),
  dates: by(dateOutcomeSchema),
  deliveries: by(deliverySchema),
  graph: byTheStore(async (table, { pk }) => ({ graph: await getGraph(table, pk.split('#')[1]) })),
  index: byTheStore(getIndexProgress),
  pool: by(poolHolderSchema),
  queue: by(queueEntrySchema),
  runs: byTheStore(async (table, _, { dag, logicalDate, runId = logicalDate, graphId }) => ({
    ...(await getRun(table, { dag, runId })),
    graphId,
  })),
  tasks: by(taskSchema),
  'turn cancel': by(requestInFlightSchema),
  'turn claim': by(lockHolderSchema),
  'turn turn': by(lockHolderSchema),
  'waiters job': by(waiterSchema),
  'waiters pool': by(waiterSchema),
  'waiters run': by(waiterSchema),
  'waiters turn': by(waiterSchema),
  webhooks: by(heardSchema),
};

export const recordsOf = (items, kind) =>
  items.filter((item) => kindOf(item) === kind).map(({ data }) => JSON.parse(data));
