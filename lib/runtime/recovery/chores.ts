import { isWatched } from '../../model/alerts/late.js';
import { forEach } from '../../model/each.js';
import { dagMachineName } from '../../model/format/api.js';
import { machineName } from '../../model/format/payloads.js';
import { poolQueue } from '../../model/job/wait-queues.js';
import { countEach } from '../../model/summaries.js';
import { MINUTE } from '../../model/time/time.js';
import { listAlerts } from '../../store/alerts.js';
import { listOpenBackfills } from '../../store/backfills.js';
import { listDagsWithQueue, listQueued } from '../../store/dags.js';
import { listUnfollowedHolders } from '../../store/pools.js';
import type { OpenRun } from '../../store/runs.js';
import { listOpenRuns } from '../../store/runs.js';
import { sendAlert } from '../alerts/announce.js';
import { hasBacklog } from '../alerts/backlog.js';
import { reportLateRuns } from '../alerts/late.js';
import { reportLoop } from '../alerts/loops.js';
import type { ControlContext } from '../context.js';
import { advanceRun } from '../run/advance.js';
import { dispatchQueue } from '../run/dag-slots.js';
import { startMissedTicks } from '../run/ticks.js';
import { queuesWorthWaking } from '../waiting/due.js';
import { recoverBackfill } from './backfills.js';
import { indexOldRuns } from './old-runs.js';
import type { RecoveryOptions } from './runs.js';
import { cancelQueueOfRemoved, recoverRun } from './runs.js';

// The sweeper's chores. Each makes up for something that a crash or a lost event may have left undone.

/** How long Scheduler gets to deliver a tick, and the step that stored an alert to publish it. */
const GRACE = 2 * MINUTE;
/** A dag with more open runs than this gets one listing of its executions, in place of a question for each. */
const DESCRIBED_ONE_BY_ONE = 2;

/** One piece of a chore, such as one run to recover. It may fail without holding up the others. */
type Work = () => Promise<unknown>;

/** Finds the work that is due. Its cost follows the open work, not the history. */
export type Chore = (context: ControlContext, options: RecoveryOptions) => Promise<Work[]>;

export const publishLostAlerts: Chore = async (context) => {
  const overdue = (await listAlerts(context.table)).filter(({ at }) => context.now() - at > GRACE);
  return overdue.map((alert) => () => sendAlert(context, alert));
};

export const postQueuedAlerts: Chore = async (context) =>
  (context.deployment.destinations ?? []).map((to) => async () => {
    if (await hasBacklog(context, to)) await context.askToDeliver(to);
  });

export const alertOnLateRuns: Chore = async (context) => {
  const watched = context.deployment.dags().filter(isWatched);
  return watched.map((dag) => () => reportLateRuns(context, dag));
};

export const alertOnLoops: Chore = async (context) =>
  context.deployment.dags().flatMap(({ id, startOn }) => (startOn ? () => reportLoop(context, id) : []));

export const recoverBackfills: Chore = async (context) =>
  (await listOpenBackfills(context.table)).map((backfill) => () => recoverBackfill(context, backfill));

/** Frees the slots of jobs whose tasks have ended. Only the job function can ask a vendor, so its machine is started. */
export const checkUnfollowedJobs: Chore = async ({ table, deployment, executions, uuid }) =>
  (await listUnfollowedHolders(table)).map(({ dag, runId, task }) => () => {
    const arn = executions.arnOf(machineName(deployment.name, 'job'), `ask-${uuid()}`);
    return executions.start(arn, { dag, runId, task, askOnly: true });
  });

/** A deployment may have made a pool larger, which wakes nobody. */
export const wakePoolWaiters: Chore = async (context) => {
  const queues = Object.keys(context.deployment.pools ?? {}).map(poolQueue);
  return [async () => context.wake(await queuesWorthWaking(context, queues))];
};

export const startQueuedRuns: Chore = async (context) =>
  (await listDagsWithQueue(context.table)).map((id) => async () => {
    const dag = context.deployment.dag(id);
    if (!dag) return cancelQueueOfRemoved(context, id);
    await dispatchQueue(context, dag);
    await forEach(await listQueued(context.table, id, 'past'), (run) => advanceRun(context, run));
  });

export const recoverRuns: Chore = async (context, options) => {
  const open = await listOpenRuns(context.table);
  const running = await listedAsRunning(context, open);
  // It begins at a random run, so that sweeps which run out of time do not miss the same runs each time.
  const first = Math.floor(context.random() * open.length);
  return [...open.slice(first), ...open.slice(0, first)].map(
    (run) => () => (running.has(run.execution) ? advanceRun : recoverRun)(context, run, options),
  );
};

export const indexRunsOfOldReleases: Chore = async (context) => [
  () => indexOldRuns(context, context.deployment.dagIds()),
];

export const startLostTicks: Chore = async (context) => {
  const scheduled = context.deployment.dags().filter((dag) => dag.schedule !== undefined);
  return scheduled.map((dag) => () => startMissedTicks(context, dag, context.now() - GRACE));
};

/**
 * DescribeExecution allows an account a burst of 250, and one backfill may have twice as many runs open. The listing
 * lags, so a run that it lacks is not taken for dead, but asked about.
 */
async function listedAsRunning(context: ControlContext, open: OpenRun[]): Promise<Set<string>> {
  const { deployment, executions, report } = context;
  const counts = countEach(open.map(({ dag }) => dag));
  const busy = Object.entries(counts).flatMap(
    ([id, count]) => (count > DESCRIBED_ONE_BY_ONE && deployment.dag(id)) || [],
  );
  const running = new Set<string>();
  await forEach(busy, async ({ id }) => {
    for (const arn of await executions.running(dagMachineName(deployment.name, id))) running.add(arn);
  }).catch((error: unknown) => report.warn('Executions not listed', { error }));
  return running;
}
